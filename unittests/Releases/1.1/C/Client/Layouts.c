//===- Layouts.c - The layout of the structs ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Each field's offset and size, with pointers of 64 bits. A struct that begins
/// with its own size may grow, and so may one that only the runtime makes.
///
//===----------------------------------------------------------------------===//

#include "Client.h"

#define AT(Field, Offset, Size)                                                \
  (offsetof(T, Field) == Offset && sizeof(((T *)0)->Field) == Size)
#define LAYOUT(Type, ...)                                                      \
  do {                                                                         \
    typedef Type T;                                                            \
    const bool Holds[] = {__VA_ARGS__};                                        \
    CHECK(!memchr(Holds, false, sizeof(Holds)));                               \
  } while (0)

// NOLINTBEGIN(bugprone-sizeof-expression)
void checkLayouts(void) {
  LAYOUT(se_backend, AT(table, 0, 8), AT(self, 8, 8), sizeof(T) == 16);
  LAYOUT(se_dry_run_description, AT(struct_size, 0, 8),
         AT(max_threads_per_multiprocessor, 8, 4),
         AT(max_blocks_per_multiprocessor, 12, 4),
         AT(shared_bytes_per_multiprocessor, 16, 4), AT(properties, 24, 8));
  LAYOUT(se_site, AT(operation, 0, 8), AT(file, 8, 8), AT(line, 16, 4),
         sizeof(T) == 24);
  LAYOUT(se_closure, AT(run, 0, 8), AT(release, 8, 8), AT(context, 16, 8),
         sizeof(T) == 24);
  LAYOUT(se_sink, AT(write, 0, 8), AT(context, 8, 8), sizeof(T) == 16);
  LAYOUT(se_error_details, AT(kind, 0, 4), AT(cause, 8, 8),
         AT(kernel_name, 16, 8), AT(site, 24, 24));
  LAYOUT(se_argument_type, AT(kind, 0, 4), AT(bytes, 4, 4),
         AT(is_read_only, 8, 1), sizeof(T) == 12);
  LAYOUT(se_arguments, AT(packed, 0, 56), AT(types, 56, 8), AT(memory, 64, 8),
         AT(memory_count, 72, 8), AT(has_pointers, 80, 1), sizeof(T) == 88);
  LAYOUT(se_parameter_role, AT(struct_size, 0, 8), AT(number, 8, 8),
         AT(is_signed, 16, 1), AT(is_unsigned, 17, 1), AT(elements, 20, 8),
         AT(is_read_only, 28, 1));
  LAYOUT(se_cuda_input, AT(name, 0, 8), AT(format, 8, 4), AT(data, 16, 8),
         AT(bytes, 24, 8), sizeof(T) == 32);
  LAYOUT(se_cuda_options, AT(struct_size, 0, 8), AT(architecture, 8, 8),
         AT(flags, 16, 8), AT(flag_count, 24, 8), AT(output, 32, 4),
         AT(headers, 40, 8), AT(header_count, 48, 8), AT(instantiations, 56, 8),
         AT(instantiation_count, 64, 8), AT(skips_cache, 72, 1),
         AT(cache_directory, 80, 8), AT(max_cache_bytes, 88, 8));
  LAYOUT(se_cuda_results, AT(struct_size, 0, 8), AT(code, 8, 16),
         AT(log, 24, 16), AT(symbols, 40, 16), AT(is_from_cache, 56, 1));
  LAYOUT(se_load_options, AT(struct_size, 0, 8), AT(name, 8, 8),
         AT(flags, 16, 4), AT(directory, 24, 8), AT(include_paths, 32, 8),
         AT(include_path_count, 40, 8), AT(definitions, 48, 8),
         AT(definition_count, 56, 8), AT(language_version, 64, 8),
         AT(optimization, 72, 4), AT(max_registers, 76, 4));
  LAYOUT(se_kernel_form, AT(struct_size, 0, 8), AT(format, 8, 4),
         AT(name, 16, 8), AT(data, 24, 8), AT(bytes, 32, 8), AT(major, 40, 4),
         AT(minor, 44, 4), AT(run, 48, 8), AT(release, 56, 8),
         AT(context, 64, 8), AT(parameters, 72, 8), AT(parameter_count, 80, 8),
         AT(options, 88, 8));
  LAYOUT(se_kernel_info, AT(struct_size, 0, 8), AT(name, 8, 8),
         AT(demangled_name, 16, 8), AT(platform_handle, 24, 8),
         AT(has_signature, 32, 1), AT(parameters, 40, 8),
         AT(parameter_count, 48, 8), AT(registers_per_thread, 56, 4),
         AT(max_threads_per_block, 60, 4), AT(static_shared_bytes, 64, 8),
         AT(max_dynamic_shared_bytes, 72, 8),
         AT(local_bytes_per_thread, 80, 8));
  LAYOUT(se_launch_config, AT(struct_size, 0, 8), AT(grid, 8, 12),
         AT(block, 20, 12), AT(shared_bytes, 32, 8), AT(flags, 40, 4),
         AT(cluster, 44, 12), AT(carveout_percent, 56, 4), AT(priority, 60, 4),
         AT(site, 64, 24));
  LAYOUT(se_memory, AT(view, 0, 24), AT(offset, 24, 8), AT(buffer, 32, 8),
         sizeof(T) == 40);
  LAYOUT(se_allocator, AT(struct_size, 0, 8), AT(allocate, 8, 8),
         AT(deallocate, 16, 8), AT(release, 24, 8), AT(context, 32, 8));
  LAYOUT(se_memory_cache_statistics, AT(struct_size, 0, 8),
         AT(bytes_in_use, 8, 8), AT(peak_bytes_in_use, 16, 8),
         AT(bytes_held, 24, 8), AT(peak_bytes_held, 32, 8),
         AT(allocations, 40, 8), AT(platform_allocations, 48, 8));
  LAYOUT(se_copy_side, AT(memory, 0, 8), AT(address, 8, 8), AT(bytes, 16, 8),
         sizeof(T) == 24);
  LAYOUT(se_copy_shape, AT(width, 0, 8), AT(height, 8, 8), AT(depth, 16, 8),
         AT(source_row, 24, 8), AT(source_rows_per_plane, 32, 8),
         AT(destination_row, 40, 8), AT(destination_rows_per_plane, 48, 8),
         sizeof(T) == 56);
  LAYOUT(se_copy, AT(struct_size, 0, 8), AT(direction, 8, 4),
         AT(source, 16, 24), AT(destination, 40, 24), AT(element_size, 64, 8),
         AT(shape, 72, 8));
  LAYOUT(se_borrowed_memory, AT(struct_size, 0, 8), AT(handle, 8, 8),
         AT(byte_offset, 16, 8), AT(count, 24, 8), AT(element_size, 32, 8),
         AT(deleter, 40, 24));
  LAYOUT(se_graph_options, AT(struct_size, 0, 8), AT(schedule, 8, 4),
         AT(share_scratch_with, 16, 8));
  LAYOUT(se_memory_use, AT(memory, 0, 8), AT(is_written, 8, 1),
         sizeof(T) == 16);
  LAYOUT(se_native_call, AT(struct_size, 0, 8), AT(uses, 8, 8),
         AT(use_count, 16, 8), AT(run, 24, 8), AT(release, 32, 8),
         AT(context, 40, 8), AT(version, 48, 8));
  LAYOUT(se_graph_statistics, AT(struct_size, 0, 8), AT(replays, 8, 8),
         AT(builds, 16, 8), AT(patched_nodes, 24, 8), AT(longest_path, 32, 8),
         AT(scratch_bytes, 40, 8));
  LAYOUT(se_trace_event, AT(struct_size, 0, 8), AT(kind, 8, 4), AT(name, 16, 8),
         AT(device_name, 24, 8), AT(stream_id, 32, 8),
         AT(start_nanoseconds, 40, 8), AT(duration_nanoseconds, 48, 8),
         AT(grid, 56, 12), AT(block, 68, 12), AT(bytes, 80, 8), AT(file, 88, 8),
         AT(line, 96, 4));
  LAYOUT(SE_DeviceProperties, AT(StructSize, 0, 8), AT(Name, 8, 256),
         AT(Ordinal, 264, 4), AT(ImageFormats, 268, 4),
         AT(Capabilities, 272, 8), AT(ComputeCapabilityMajor, 280, 4),
         AT(ComputeCapabilityMinor, 284, 4), AT(MultiprocessorCount, 288, 4),
         AT(WarpSize, 292, 4), AT(MaxThreadsPerBlock, 296, 4),
         AT(MaxBlock, 300, 12), AT(MaxGrid, 312, 12),
         AT(MaxBlocksPerCluster, 324, 4), AT(MaxSharedBytesPerBlock, 328, 4),
         AT(MaxParameterBytes, 332, 4), AT(MaxFillPatternBytes, 336, 4),
         AT(DLPackDeviceType, 340, 4), AT(TotalMemoryBytes, 344, 8),
         AT(L2CacheBytes, 352, 8), AT(UUID, 360, 16), AT(PCIAddress, 376, 16));
  LAYOUT(SE_Memory, AT(Handle, 0, 8), AT(Offset, 8, 8), AT(Bytes, 16, 8),
         sizeof(T) == 24);
  LAYOUT(SE_Parameter, AT(StructSize, 0, 8), AT(Accepts, 8, 4),
         AT(Bytes, 12, 4), AT(TypeName, 16, 8));
  LAYOUT(SE_ElementType, AT(Kind, 0, 4), AT(Bytes, 4, 4), sizeof(T) == 8);
  LAYOUT(SE_Block, AT(StructSize, 0, 8), AT(Index, 8, 12), AT(Grid, 20, 12),
         AT(Block, 32, 12));
  LAYOUT(SE_HostKernel, AT(StructSize, 0, 8), AT(Name, 8, 8), AT(Run, 16, 8),
         AT(Context, 24, 8), AT(Parameters, 32, 8), AT(ParameterCount, 40, 8));
  LAYOUT(SE_Image, AT(StructSize, 0, 8), AT(Format, 8, 4), AT(Data, 16, 8),
         AT(Bytes, 24, 8));
  LAYOUT(SE_LoadOptions, AT(StructSize, 0, 8), AT(Flags, 8, 4),
         AT(IncludePaths, 16, 8), AT(IncludePathCount, 24, 8),
         AT(LanguageVersion, 32, 8), AT(Optimization, 40, 4),
         AT(MaxRegisters, 44, 4));
  LAYOUT(SE_ModuleInfo, AT(StructSize, 0, 8), AT(Handle, 8, 8),
         AT(KernelNames, 16, 8), AT(KernelCount, 24, 8), AT(Log, 32, 8),
         AT(Flags, 40, 4));
  LAYOUT(SE_KernelInfo, AT(StructSize, 0, 8), AT(Handle, 8, 8),
         AT(Parameters, 16, 8), AT(ParameterCount, 24, 8), AT(Flags, 32, 4),
         AT(RegistersPerThread, 36, 4), AT(StaticSharedBytes, 40, 4),
         AT(MaxThreadsPerBlock, 44, 4), AT(RequiredBlock, 48, 12),
         AT(RequiredCluster, 60, 12), AT(LocalBytesPerThread, 72, 8),
         AT(Elements, 80, 8));
  LAYOUT(SE_Arguments, AT(StructSize, 0, 8), AT(Count, 8, 8),
         AT(Addresses, 16, 8), AT(Sizes, 24, 8), AT(Types, 32, 8),
         AT(Parameters, 40, 8), AT(SharedBytes, 48, 8));
  LAYOUT(SE_LaunchAttributes, AT(StructSize, 0, 8), AT(Flags, 8, 4),
         AT(Cluster, 12, 12), AT(CarveoutPercent, 24, 4), AT(Priority, 28, 4));
  LAYOUT(SE_Launch, AT(StructSize, 0, 8), AT(Kernel, 8, 8), AT(Grid, 16, 12),
         AT(Block, 28, 12), AT(Arguments, 40, 8), AT(Attributes, 48, 8));
  LAYOUT(SE_Copy, AT(StructSize, 0, 8), AT(Direction, 8, 4), AT(Source, 16, 24),
         AT(Destination, 40, 24), AT(Extent, 64, 24), AT(SourcePitch, 88, 16),
         AT(DestinationPitch, 104, 16));
  LAYOUT(SE_Fill, AT(StructSize, 0, 8), AT(Destination, 8, 24),
         AT(Pattern, 32, 8), AT(PatternBytes, 40, 8));
  LAYOUT(SE_Callback, AT(StructSize, 0, 8), AT(Run, 8, 8), AT(Context, 16, 8));
  LAYOUT(SE_NativeCall, AT(StructSize, 0, 8), AT(Run, 8, 8),
         AT(Context, 16, 8));
  LAYOUT(SE_Condition, AT(StructSize, 0, 8), AT(Flag, 8, 24),
         AT(Repeats, 32, 4), AT(BodyCount, 36, 4));
  LAYOUT(SE_Command, AT(StructSize, 0, 8), AT(Launch, 8, 8), AT(Copy, 16, 8),
         AT(Fill, 24, 8), AT(Callback, 32, 8), AT(Condition, 40, 8),
         AT(Capture, 48, 8));
  LAYOUT(SE_Schedule, AT(StructSize, 0, 8), AT(Commands, 8, 8),
         AT(Count, 16, 8), AT(FirstDependency, 24, 8), AT(Dependencies, 32, 8),
         AT(Flags, 40, 4));
  LAYOUT(SE_TensorLayout, AT(StructSize, 0, 8), AT(Element, 8, 4),
         AT(Rank, 12, 4), AT(Extents, 16, 40), AT(Strides, 56, 32),
         AT(Box, 88, 20), AT(ElementStrides, 108, 20), AT(Interleave, 128, 4),
         AT(Swizzle, 132, 4), AT(L2Promotion, 136, 4), AT(Fill, 140, 4),
         AT(Mode, 144, 4), AT(LowerCorner, 148, 12), AT(UpperCorner, 160, 12),
         AT(ChannelsPerPixel, 172, 4), AT(PixelsPerColumn, 176, 4));
  LAYOUT(SE_TensorMap, AT(Words, 0, 128), sizeof(T) == 128,
         __alignof__(T) == 64);
  LAYOUT(SE_Native, AT(StructSize, 0, 8), AT(Kind, 8, 4), AT(Variant, 12, 4),
         AT(Handle, 16, 8), AT(Bytes, 24, 8), AT(Device, 32, 8));
  LAYOUT(SE_Place, AT(StructSize, 0, 8), AT(Ordinal, 8, 4), AT(Context, 16, 8),
         AT(ContextId, 24, 8));
  LAYOUT(SE_Finding, AT(StructSize, 0, 8), AT(Kind, 8, 8), AT(Places, 16, 8),
         AT(Text, 24, 8));
  LAYOUT(SE_CheckedArgument, AT(Bounds, 0, 24), AT(Flags, 24, 4),
         sizeof(T) == 32);
  LAYOUT(SE_Check, AT(StructSize, 0, 8), AT(Report, 8, 8), AT(Tag, 16, 8),
         AT(Arguments, 24, 8));
  LAYOUT(SE_BufferNote, AT(StructSize, 0, 8), AT(Event, 8, 4),
         AT(Memory, 16, 24), AT(Origin, 40, 8));
  LAYOUT(
      SE_Plugin, AT(StructSize, 0, 8), AT(VersionMajor, 8, 4),
      AT(VersionMinor, 12, 4), AT(Name, 16, 8), AT(GetErrorKind, 24, 8),
      AT(GetErrorMessage, 32, 8), AT(DestroyError, 40, 8),
      AT(Initialize, 48, 8), AT(OpenDevice, 56, 8), AT(CloseDevice, 64, 8),
      AT(GetProperties, 72, 8), AT(Allocate, 80, 8), AT(CreateStream, 88, 8),
      AT(CreateEvent, 96, 8), AT(LoadModule, 104, 8), AT(GetKernel, 112, 8),
      AT(Destroy, 120, 8), AT(Launch, 128, 8), AT(Copy, 136, 8),
      AT(Fill, 144, 8), AT(Callback, 152, 8), AT(Record, 160, 8),
      AT(Wait, 168, 8), AT(Synchronize, 176, 8), AT(QueryEvent, 184, 8),
      AT(GetElapsedMilliseconds, 192, 8), AT(RegisterHostMemory, 200, 8),
      AT(IsPinned, 208, 8), AT(GetOccupancy, 216, 8), AT(CreateGraph, 224, 8),
      AT(UpdateGraph, 232, 8), AT(LaunchGraph, 240, 8), AT(GetVariable, 248, 8),
      AT(ExportModule, 256, 8), AT(Borrow, 264, 8), AT(Lend, 272, 8),
      AT(AllowPeerAccess, 280, 8), AT(Locate, 288, 8), AT(OpenContext, 296, 8),
      AT(CheckCommand, 304, 8), AT(CreateStreamWithPriority, 312, 8),
      AT(QueryStream, 320, 8), AT(GetFreeMemory, 328, 8),
      AT(GetClusterOccupancy, 336, 8), AT(IsDeviceAddress, 344, 8),
      AT(CloseDriver, 352, 8), AT(LoadModuleWithOptions, 360, 8),
      AT(CreateScheduledGraph, 368, 8), AT(CaptureNative, 376, 8),
      AT(LaunchCapture, 384, 8), AT(BeginWatch, 392, 8), AT(EndWatch, 400, 8),
      AT(RunNative, 408, 8), AT(ResetModule, 416, 8),
      AT(EncodeTensorMap, 424, 8), AT(AbandonWork, 432, 8),
      AT(CheckForLoss, 440, 8), AT(SetCheck, 448, 8), AT(NoteBuffer, 456, 8));
}
// NOLINTEND(bugprone-sizeof-expression)
