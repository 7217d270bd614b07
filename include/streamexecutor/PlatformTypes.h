//===- PlatformTypes.h - What the core and a platform exchange ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Plain C descriptions of devices, code and work. A linked-in platform and a
/// plugin receive the same structs, so nothing is translated on the way.
///
/// A struct begins with its size and grows only at its end, unless it says that
/// it never grows.
///
/// The core zeroes a struct that a platform fills, and sets its size first.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PLATFORMTYPES_H
#define STREAMEXECUTOR_PLATFORMTYPES_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t SE_ErrorKind;
enum {
  SE_ERROR_UNKNOWN = 0,
  SE_ERROR_INVALID_ARGUMENT = 1,
  SE_ERROR_UNSUPPORTED = 2,
  SE_ERROR_OUT_OF_MEMORY = 3,
  SE_ERROR_COMPILE_FAILURE = 4,
  SE_ERROR_DEVICE_MISMATCH = 5,
  SE_ERROR_DEVICE_LOST = 6,
  SE_ERROR_DRIVER_UNAVAILABLE = 7,
  /// A finding of the checker, which SE_CHECK=1 turns on.
  SE_ERROR_HAZARD = 8
};

//===----------------------------------------------------------------------===//
// Devices
//===----------------------------------------------------------------------===//

/// Optional abilities. The core never asks for one that is not declared.
enum {
  /// A memory handle is an address, and may be advanced by an offset.
  SE_CAPABILITY_FLAT_ADDRESSES = 1 << 0,
  SE_CAPABILITY_COOPERATIVE_LAUNCH = 1 << 1,
  SE_CAPABILITY_CLUSTERS = 1 << 2,
  SE_CAPABILITY_CARVEOUT = 1 << 3,
  SE_CAPABILITY_PROGRAMMATIC_LAUNCH = 1 << 4,
  SE_CAPABILITY_PRIORITY = 1 << 5,
  /// A copy may have more than one row.
  SE_CAPABILITY_STRIDED_COPIES = 1 << 6,
  /// A copy may have one side on another device of the platform.
  SE_CAPABILITY_PEER_COPIES = 1 << 7,
  SE_CAPABILITY_GRAPHS = 1 << 8,
  /// Copies of pinned memory are so much faster that large copies of ordinary
  /// memory should be staged through it.
  SE_CAPABILITY_STAGED_COPIES = 1 << 9,
  /// Device memory is the process's own, and the host may dereference it.
  SE_CAPABILITY_HOST_ADDRESSABLE = 1 << 10,
  /// A kernel may use pinned host memory, allocated or registered, by its host
  /// address.
  SE_CAPABILITY_PINNED_ARGUMENTS = 1 << 11,
  /// It allocates SE_OBJECT_MANAGED_MEMORY.
  SE_CAPABILITY_MANAGED_MEMORY = 1 << 12,
  /// It encodes an SE_TensorMap.
  SE_CAPABILITY_TENSOR_MAPS = 1 << 13,
  /// Its work can be abandoned, and once it is lost, it can be opened afresh.
  SE_CAPABILITY_RECOVERY = 1 << 14,
  /// It loads PTX for targets past its compute capability, and refuses only the
  /// kernels that need more than it has.
  SE_CAPABILITY_LATER_TARGETS = 1 << 15,
  /// It checks what kernels do to memory; see PlatformChecks.h.
  SE_CAPABILITY_CHECKS = 1 << 16
};

/// The forms that code takes, as bits.
typedef uint32_t SE_ImageFormat;
enum {
  SE_IMAGE_PTX = 1 << 0,
  /// A cubin or a fatbin.
  SE_IMAGE_CUDA_BINARY = 1 << 1,
  SE_IMAGE_OPENCL_C = 1 << 2,
  /// An SE_HostKernel, run once for each block.
  SE_IMAGE_HOST_KERNEL = 1 << 3,
  /// An SE_HostKernel with no known signature, run once for a 1x1x1 launch. It
  /// takes the launch's addresses as they are.
  SE_IMAGE_HOST_FUNCTION = 1 << 4,
  /// A program binary of one OpenCL device.
  SE_IMAGE_OPENCL_BINARY = 1 << 5,
  /// An SE_Native that names a driver's kernel, as a module of that one kernel.
  SE_IMAGE_NATIVE_KERNEL = 1 << 6
};

typedef struct SE_DeviceProperties {
  size_t StructSize;
  char Name[256];
  /// The device's number within its platform.
  uint32_t Ordinal;
  /// The SE_IMAGE_* formats that it loads.
  uint32_t ImageFormats;
  /// SE_CAPABILITY_* bits.
  uint64_t Capabilities;
  /// The newest PTX target that it runs, or zero.
  uint32_t ComputeCapabilityMajor;
  uint32_t ComputeCapabilityMinor;
  uint32_t MultiprocessorCount;
  uint32_t WarpSize;
  uint32_t MaxThreadsPerBlock;
  uint32_t MaxBlock[3];
  uint32_t MaxGrid[3];
  uint32_t MaxBlocksPerCluster;
  /// Static and dynamic shared memory together.
  uint32_t MaxSharedBytesPerBlock;
  uint32_t MaxParameterBytes;
  /// The longest pattern of an SE_Fill: a power of two, at least 1.
  uint32_t MaxFillPatternBytes;
  /// The device's DLDeviceType in DLPack, or zero.
  uint32_t DLPackDeviceType;
  uint64_t TotalMemoryBytes;

  // Since ABI 1.2. Each is all zeros if it is not known.
  uint64_t L2CacheBytes;
  uint8_t UUID[16];
  /// Such as "0000:3b:00.0": the domain, bus, device and function.
  char PCIAddress[16];
} SE_DeviceProperties;

/// What a handle stands for.
typedef uint32_t SE_ObjectKind;
enum {
  SE_OBJECT_DEVICE_MEMORY = 0,
  /// Pinned host memory that the platform allocated. The handle is its address.
  SE_OBJECT_HOST_MEMORY = 1,
  SE_OBJECT_REGISTRATION = 2,
  SE_OBJECT_STREAM = 3,
  SE_OBJECT_EVENT = 4,
  SE_OBJECT_MODULE = 5,
  SE_OBJECT_GRAPH = 6,
  /// Memory that was borrowed, or that belongs to a module.
  SE_OBJECT_BORROWED_MEMORY = 7,
  /// These three are borrowed or lent, but never destroyed.
  SE_OBJECT_KERNEL = 8,
  SE_OBJECT_CONTEXT = 9,
  /// The driver's handle of the device itself.
  SE_OBJECT_NATIVE_DEVICE = 10,
  /// Memory that the device and the host both use by one address. It is
  /// allocated and destroyed as device memory is.
  SE_OBJECT_MANAGED_MEMORY = 11,
  /// The work of a native call, kept for replay.
  SE_OBJECT_CAPTURE = 12
};

enum {
  SE_EVENT_TIMING = 1 << 0,
  /// The core's own marker of a stream's progress. Recording it must fail if
  /// the host could not wait for it, as on a stream that is being captured.
  SE_EVENT_FENCE = 1 << 1
};

/// A range of memory. It begins with the handle, so that a memory argument's
/// address is its handle's address too, and it never grows. With flat addresses
/// and for host memory, the offset is already in the handle and Offset is zero.
typedef struct SE_Memory {
  void *Handle;
  size_t Offset;
  size_t Bytes;
} SE_Memory;

//===----------------------------------------------------------------------===//
// Code
//===----------------------------------------------------------------------===//

/// The kinds of argument that a signature tells apart, as bits.
enum {
  SE_KIND_INTEGER = 1 << 0,
  SE_KIND_FLOAT = 1 << 1,
  /// A raw pointer, passed as a value.
  SE_KIND_POINTER = 1 << 2,
  /// A struct, or any other run of bytes.
  SE_KIND_BYTES = 1 << 3,
  SE_KIND_GLOBAL_MEMORY = 1 << 4,
  SE_KIND_SHARED_MEMORY = 1 << 5
};

/// One parameter of loaded code. In an array, StructSize is the stride.
typedef struct SE_Parameter {
  size_t StructSize;
  /// The SE_KIND_* arguments that it takes.
  uint32_t Accepts;
  /// The size of a value, or zero if the code does not tell.
  uint32_t Bytes;
  /// Its type as the code spells it.
  const char *TypeName;
} SE_Parameter;

enum {
  /// Nothing is stated, as by `void *`.
  SE_ELEMENT_UNKNOWN = 0,
  SE_ELEMENT_INTEGER = 1,
  SE_ELEMENT_FLOAT = 2,
  SE_ELEMENT_BFLOAT = 3,
  SE_ELEMENT_STRUCT = 4
};

/// What a buffer holds. A vector, such as float4, counts as its lanes. It never
/// grows.
typedef struct SE_ElementType {
  /// An SE_ELEMENT_* value.
  uint32_t Kind;
  /// The size of one, or zero for a struct whose size is not known.
  uint32_t Bytes;
} SE_ElementType;

/// A block's place in its launch.
typedef struct SE_Block {
  size_t StructSize;
  uint32_t Index[3];
  uint32_t Grid[3];
  uint32_t Block[3];
} SE_Block;

typedef struct SE_HostKernel {
  size_t StructSize;
  const char *Name;
  /// Each argument is the address of a value or, for global and shared memory,
  /// of an SE_Memory whose handle is a host address.
  void (*Run)(void *Context, const SE_Block *Block,
              const void *const *Arguments);
  void *Context;
  const SE_Parameter *Parameters;
  size_t ParameterCount;
} SE_HostKernel;

/// Code to load. Data lives as long as the module. Text has no byte-order mark,
/// and a NUL follows its last byte.
typedef struct SE_Image {
  size_t StructSize;
  SE_ImageFormat Format;
  const void *Data;
  size_t Bytes;
} SE_Image;

enum {
  /// Each kernel may start while the one before it ends. Results are the same.
  SE_LOAD_OVERLAP = 1 << 0,
  /// PTX keeps its line information, for profilers and debuggers.
  SE_LOAD_LINE_INFO = 1 << 1,
  /// The module and its variables are shared with no other load. A platform is
  /// never given this.
  SE_LOAD_PRIVATE = 1 << 2
};

/// How hard PTX is optimized.
typedef uint32_t SE_Optimization;
enum {
  SE_OPTIMIZE_DEFAULT = 0,
  SE_OPTIMIZE_O0 = 1,
  SE_OPTIMIZE_O1 = 2,
  SE_OPTIMIZE_O2 = 3,
  SE_OPTIMIZE_O3 = 4,
  SE_OPTIMIZE_O4 = 5
};

/// What this points to is valid only during the call.
typedef struct SE_LoadOptions {
  size_t StructSize;
  /// SE_LOAD_* bits.
  uint32_t Flags;

  // Since ABI 1.4. Zero is unset.

  /// For OpenCL C: absolute paths, in the order in which they are searched.
  const char *const *IncludePaths;
  size_t IncludePathCount;
  /// For OpenCL C: a value of `-cl-std=`, such as "CL2.0".
  const char *LanguageVersion;
  /// For PTX. A platform with no use for these two may ignore them.
  SE_Optimization Optimization;
  uint32_t MaxRegisters;
} SE_LoadOptions;

enum {
  /// The load heeded IncludePaths and LanguageVersion. Without this, the core
  /// refuses a load for which the program set either.
  SE_MODULE_TOOK_OPTIONS = 1 << 0,
  /// The module holds little memory, and ResetModule can be tried on it. The
  /// core may keep it after its last use, for another load of the same image.
  SE_MODULE_REUSABLE = 1 << 1
};

/// A loaded module. What it points to lives as long as the module.
typedef struct SE_ModuleInfo {
  size_t StructSize;
  void *Handle;
  /// Null if the platform cannot list the kernels.
  const char *const *KernelNames;
  size_t KernelCount;

  // Since ABI 1.4.

  /// What the compiler said, or null.
  const char *Log;
  /// SE_MODULE_* bits.
  uint32_t Flags;
} SE_ModuleInfo;

enum {
  /// Parameters describes the whole signature.
  SE_KERNEL_HAS_SIGNATURE = 1 << 0,
  /// Shared arguments are among the parameters, in place.
  SE_KERNEL_SHARED_IN_PLACE = 1 << 1,
  /// The grid must be 1x1x1.
  SE_KERNEL_SINGLE_BLOCK = 1 << 2
};

/// A kernel. It, and what this points to, live as long as its module.
typedef struct SE_KernelInfo {
  size_t StructSize;
  void *Handle;
  const SE_Parameter *Parameters;
  size_t ParameterCount;
  /// SE_KERNEL_* bits.
  uint32_t Flags;
  uint32_t RegistersPerThread;
  uint32_t StaticSharedBytes;
  /// Zero stands for the device's limit.
  uint32_t MaxThreadsPerBlock;
  /// The shapes that the code was compiled for, or zeros.
  uint32_t RequiredBlock[3];
  uint32_t RequiredCluster[3];
  /// Since ABI 1.2: each thread's stack and spills.
  uint64_t LocalBytesPerThread;
  /// Since ABI 1.4: what each parameter points to, or null if the code does not
  /// tell. The core reads mangled names itself.
  const SE_ElementType *Elements;
} SE_KernelInfo;

//===----------------------------------------------------------------------===//
// Work. The core has checked it, and it is never empty. What a description
// points to is valid only during the call, except the memory that it works on.
//===----------------------------------------------------------------------===//

enum {
  SE_ARGUMENT_VALUE = 0,
  SE_ARGUMENT_GLOBAL_MEMORY = 1,
  SE_ARGUMENT_SHARED_MEMORY = 2
};

typedef struct SE_Arguments {
  size_t StructSize;
  size_t Count;
  /// A value's address, the address of an SE_Memory, or null if shared.
  const void *const *Addresses;
  /// A value's size, a pointer's size, or the shared bytes.
  const size_t *Sizes;
  /// SE_ARGUMENT_* values.
  const uint8_t *Types;
  /// Addresses without the shared arguments.
  const void *const *Parameters;
  /// The sum of the shared arguments.
  size_t SharedBytes;
} SE_Arguments;

/// Each attribute's bit is that of the capability which it needs.
enum {
  SE_LAUNCH_COOPERATIVE = SE_CAPABILITY_COOPERATIVE_LAUNCH,
  SE_LAUNCH_CLUSTER = SE_CAPABILITY_CLUSTERS,
  SE_LAUNCH_CARVEOUT = SE_CAPABILITY_CARVEOUT,
  SE_LAUNCH_PROGRAMMATIC = SE_CAPABILITY_PROGRAMMATIC_LAUNCH,
  SE_LAUNCH_PRIORITY = SE_CAPABILITY_PRIORITY
};

typedef struct SE_LaunchAttributes {
  size_t StructSize;
  /// The SE_LAUNCH_* attributes that are set.
  uint32_t Flags;
  uint32_t Cluster[3];
  int32_t CarveoutPercent;
  int32_t Priority;
} SE_LaunchAttributes;

typedef struct SE_Launch {
  size_t StructSize;
  void *Kernel;
  uint32_t Grid[3];
  uint32_t Block[3];
  const SE_Arguments *Arguments;
  /// Null if none is set.
  const SE_LaunchAttributes *Attributes;
} SE_Launch;

typedef uint32_t SE_CopyDirection;
enum {
  SE_COPY_HOST_TO_DEVICE = 0,
  SE_COPY_DEVICE_TO_HOST = 1,
  SE_COPY_DEVICE_TO_DEVICE = 2
};

/// Copies Extent[2] planes of Extent[1] rows of Extent[0] bytes. Each side's
/// Bytes is the span from its first byte to its last. The sides do not overlap.
typedef struct SE_Copy {
  size_t StructSize;
  SE_CopyDirection Direction;
  SE_Memory Source;
  SE_Memory Destination;
  size_t Extent[3];
  /// The bytes between rows and between planes; the second is a multiple of the
  /// first. Meaningful only if there is more than one row.
  size_t SourcePitch[2];
  size_t DestinationPitch[2];
} SE_Copy;

/// PatternBytes is a power of two that divides the range's offset and size.
typedef struct SE_Fill {
  size_t StructSize;
  SE_Memory Destination;
  const void *Pattern;
  size_t PatternBytes;
} SE_Fill;

/// Runs on any thread, and holds up later work on its stream until it returns.
typedef struct SE_Callback {
  size_t StructSize;
  void (*Run)(void *Context);
  void *Context;
} SE_Callback;

/// The user's code, which queues work on a stream of the driver's.
typedef struct SE_NativeCall {
  size_t StructSize;
  void (*Run)(void *Context, void *NativeStream);
  void *Context;
} SE_NativeCall;

/// A loop or a branch, whose body runs if a 32-bit flag is not zero.
typedef struct SE_Condition {
  size_t StructSize;
  SE_Memory Flag;
  /// Not zero for a loop, which tests the flag again after each round.
  uint32_t Repeats;
  /// The body is this many commands right after this one, nested ones included.
  /// It may be empty.
  uint32_t BodyCount;
} SE_Condition;

/// One node of a graph. Exactly one pointer is set.
typedef struct SE_Command {
  size_t StructSize;
  const SE_Launch *Launch;
  const SE_Copy *Copy;
  const SE_Fill *Fill;
  const SE_Callback *Callback;

  // Since ABI 1.3, and only in a graph that is built from an SE_Schedule.
  const SE_Condition *Condition;
  /// An SE_OBJECT_CAPTURE.
  void *Capture;
} SE_Command;

enum {
  /// The kernels are to be treated as if loaded with SE_LOAD_OVERLAP.
  SE_SCHEDULE_OVERLAP = 1 << 0
};

/// Commands, and the order that they must keep. The order of the array is one
/// that does. A command depends only on earlier ones of the same body, and is
/// done when its own body is.
typedef struct SE_Schedule {
  size_t StructSize;
  /// In this array, StructSize is the stride.
  const SE_Command *Commands;
  size_t Count;
  /// Command I follows the commands whose indices lie in Dependencies, from
  /// FirstDependency[I] up to FirstDependency[I + 1].
  const uint32_t *FirstDependency;
  const uint32_t *Dependencies;
  /// SE_SCHEDULE_* bits.
  uint32_t Flags;
} SE_Schedule;

//===----------------------------------------------------------------------===//
// Tensor maps, since ABI 1.5. Each constant has the value of its counterpart in
// the CUDA Driver API.
//===----------------------------------------------------------------------===//

typedef uint32_t SE_TensorElement;
enum {
  SE_TENSOR_UINT8 = 0,
  SE_TENSOR_UINT16 = 1,
  SE_TENSOR_UINT32 = 2,
  SE_TENSOR_INT32 = 3,
  SE_TENSOR_UINT64 = 4,
  SE_TENSOR_INT64 = 5,
  SE_TENSOR_FLOAT16 = 6,
  SE_TENSOR_FLOAT32 = 7,
  SE_TENSOR_FLOAT64 = 8,
  SE_TENSOR_BFLOAT16 = 9,
  /// A reduction flushes subnormal numbers to zero.
  SE_TENSOR_FLOAT32_FTZ = 10,
  /// Floats that a load rounds to tf32.
  SE_TENSOR_TFLOAT32 = 11,
  SE_TENSOR_TFLOAT32_FTZ = 12
};

/// The size of a group of channels, in a layout such as NC/8HWC8.
typedef uint32_t SE_TensorInterleave;
enum {
  SE_INTERLEAVE_NONE = 0,
  SE_INTERLEAVE_16_BYTES = 1,
  SE_INTERLEAVE_32_BYTES = 2
};

/// The span within which 16-byte chunks are permuted in shared memory.
typedef uint32_t SE_TensorSwizzle;
enum {
  SE_SWIZZLE_NONE = 0,
  SE_SWIZZLE_32_BYTES = 1,
  SE_SWIZZLE_64_BYTES = 2,
  SE_SWIZZLE_128_BYTES = 3
};

/// How much the L2 cache fetches at once. It never changes a result.
typedef uint32_t SE_L2Promotion;
enum {
  SE_PROMOTE_NONE = 0,
  SE_PROMOTE_64_BYTES = 1,
  SE_PROMOTE_128_BYTES = 2,
  SE_PROMOTE_256_BYTES = 3
};

/// What a load gives for an element that is outside the tensor.
typedef uint32_t SE_TensorFill;
enum { SE_FILL_ZERO = 0, SE_FILL_NAN = 1 };

/// Which elements one copy moves.
typedef uint32_t SE_TensorMode;
enum {
  /// A box.
  SE_TENSOR_TILED = 0,
  /// Some channels of a run of pixels, as a convolution reads them.
  SE_TENSOR_IM2COL = 1
};

#define SE_MAX_TENSOR_RANK 5

/// A tensor in global memory, and how its parts lie in shared memory. Each
/// array starts with the innermost dimension. Entries past the rank are
/// ignored, and so are the fields of the other mode.
typedef struct SE_TensorLayout {
  size_t StructSize;
  SE_TensorElement Element;
  uint32_t Rank;
  /// The tensor's size, in elements.
  uint64_t Extents[SE_MAX_TENSOR_RANK];
  /// Strides[I] is the bytes between neighbours in dimension I + 1.
  uint64_t Strides[SE_MAX_TENSOR_RANK - 1];
  /// For SE_TENSOR_TILED: the box's size, in elements.
  uint32_t Box[SE_MAX_TENSOR_RANK];
  /// A copy takes every Nth element. Zero stands for 1, and a platform is never
  /// given it. Without an interleave, the first is taken to be 1.
  uint32_t ElementStrides[SE_MAX_TENSOR_RANK];
  SE_TensorInterleave Interleave;
  SE_TensorSwizzle Swizzle;
  SE_L2Promotion L2Promotion;
  SE_TensorFill Fill;
  SE_TensorMode Mode;

  /// For SE_TENSOR_IM2COL: how far the first and the last pixel that a copy may
  /// start from lie past the image's own, in W, H and D.
  int32_t LowerCorner[SE_MAX_TENSOR_RANK - 2];
  int32_t UpperCorner[SE_MAX_TENSOR_RANK - 2];
  uint32_t ChannelsPerPixel;
  uint32_t PixelsPerColumn;
} SE_TensorLayout;

/// What PTX's tensor copies take. It never grows. Its first word is the
/// tensor's address, by which a launch knows the buffer. The rest is the
/// platform's own.
typedef struct __attribute__((aligned(64))) SE_TensorMap {
  uint64_t Words[16];
} SE_TensorMap;

//===----------------------------------------------------------------------===//
// Borrowing
//===----------------------------------------------------------------------===//

/// A driver's own handle.
typedef struct SE_Native {
  size_t StructSize;
  SE_ObjectKind Kind;
  /// Tells apart the driver's types for one kind of object.
  uint32_t Variant;
  void *Handle;
  /// For memory, the size that the borrower claims.
  size_t Bytes;
  /// For a context that spans several devices, the driver's handle of one.
  void *Device;
} SE_Native;

/// Where a driver's object lives.
typedef struct SE_Place {
  size_t StructSize;
  uint32_t Ordinal;
  /// Null for the context that the platform's own device of this ordinal uses.
  void *Context;
  /// Not zero. It tells Context from any other that is still open, or ever was
  /// at its address while the platform held it.
  uint64_t ContextId;
} SE_Place;

#ifdef __cplusplus
} // extern "C"
#endif

#endif // STREAMEXECUTOR_PLATFORMTYPES_H
