//===- OpenCLDevice.cpp - One device in one context -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/OpenCLDevice.h"
#include "Support/Structs.h"
#include "platforms/opencl/Buffers.h"
#include "platforms/opencl/Extensions.h"
#include "platforms/opencl/HostMemory.h"
#include "platforms/opencl/KernelCall.h"
#include "platforms/opencl/Program.h"
#include "platforms/opencl/Queue.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <memory>
#include <string>

namespace streamexecutor::opencl {
namespace {

template <typename T> T &unwrap(void *Handle) {
  return *static_cast<T *>(Handle);
}

class OpenCLDevice final : public PlatformDevice {
public:
  Error open(cl_context Native, cl_device_id Device, uint32_t Ordinal) {
    Where.Context = Native;
    Where.Device = Device;
    Properties.Ordinal = Ordinal;
    if (Error E = Context.retain(CL.clRetainContext, Native))
      return E;
    if (Error E = describe())
      return E;
    return HostMemory.open();
  }

  const SE_DeviceProperties &getProperties() const override {
    return Properties;
  }

  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    return Kind == SE_OBJECT_HOST_MEMORY ? HostMemory.allocate(Bytes)
                                         : Buffers.allocate(Bytes);
  }

  Expected<uint64_t> getFreeMemory() override {
    if (const std::optional<uint64_t> Bytes = findFreeBytes(Where.Device))
      return std::min(*Bytes, Properties.TotalMemoryBytes);
    return PlatformDevice::getFreeMemory();
  }

  Expected<void *> createStream() override {
    return create<Queue>([](Queue &Q) { return Q.create(); }, Buffers);
  }
  Expected<void *> createStreamWithPriority(int32_t) override {
    return createStream();
  }
  Expected<void *> createEvent(uint32_t Flags) override {
    return new Event(Flags);
  }
  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override {
    return loadModuleWithOptions(Image, makeStruct<SE_LoadOptions>(), Info);
  }
  Error loadModuleWithOptions(const SE_Image &Image,
                              const SE_LoadOptions &Options,
                              SE_ModuleInfo &Info) override {
    return create<Program>(
               [&](Program &P) { return P.load(Image, Options, Info); })
        .moveInto(Info.Handle);
  }
  Error getKernel(void *Module, const char *Name,
                  SE_KernelInfo &Info) override {
    return unwrap<Program>(Module).getKernel(Name, Info);
  }
  Error exportModule(void *Module, SE_Image &Image) override {
    return unwrap<Program>(Module).exportBinary(Image);
  }

  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (Kind == SE_OBJECT_DEVICE_MEMORY || Kind == SE_OBJECT_BORROWED_MEMORY)
      Buffers.release(Handle);
    else if (Kind == SE_OBJECT_HOST_MEMORY)
      HostMemory.free(Handle);
    else if (Kind == SE_OBJECT_STREAM)
      delete &unwrap<Queue>(Handle);
    else if (Kind == SE_OBJECT_EVENT)
      delete &unwrap<Event>(Handle);
    else if (Kind == SE_OBJECT_MODULE)
      delete &unwrap<Program>(Handle);
  }

  Error launch(void *S, const SE_Launch &Launch) override {
    return unwrap<Queue>(S).launch(Launch);
  }
  Error copy(void *S, const SE_Copy &Copy) override {
    return unwrap<Queue>(S).copy(Copy);
  }
  Error fill(void *S, const SE_Fill &Fill) override {
    return unwrap<Queue>(S).fill(Fill);
  }
  Error callback(void *S, const SE_Callback &Callback) override {
    return unwrap<Queue>(S).callback(Callback);
  }
  Error record(void *S, void *E) override {
    return unwrap<Queue>(S).record(unwrap<Event>(E));
  }
  Error wait(void *S, void *E) override {
    return unwrap<Queue>(S).wait(unwrap<Event>(E));
  }
  /// Nothing but a lack of memory refuses a fill or a callback.
  Error checkCommand(const SE_Command &Command) override {
    if (Command.Launch)
      return KernelCall(*Command.Launch).prepare(Where, Buffers);
    BufferView Source, Destination;
    return Command.Copy ? Buffers.viewSides(*Command.Copy, Source, Destination)
                        : Error::success();
  }
  Error synchronize(void *S) override { return unwrap<Queue>(S).synchronize(); }
  Expected<bool> queryStream(void *S) override {
    return unwrap<Queue>(S).query();
  }
  Expected<bool> queryEvent(void *E, bool Block) override {
    return unwrap<Event>(E).query(Block);
  }
  Expected<double> getElapsedMilliseconds(void *Start, void *End) override {
    cl_ulong From = 0, To = 0;
    if (Error E = unwrap<Event>(Start).getNanoseconds().moveInto(From))
      return E;
    if (Error E = unwrap<Event>(End).getNanoseconds().moveInto(To))
      return E;
    return static_cast<double>(static_cast<int64_t>(To - From)) / 1e6;
  }

  Expected<void *> borrow(const SE_Native &Native) override {
    if (Native.Kind == SE_OBJECT_STREAM)
      return create<Queue>([&](Queue &Q) { return Q.borrow(Native.Handle); },
                           Buffers);
    return Buffers.borrow(Native);
  }

  Expected<void *> lend(SE_ObjectKind Kind, void *Handle) override {
    switch (Kind) {
    case SE_OBJECT_CONTEXT:
      return Where.Context;
    case SE_OBJECT_NATIVE_DEVICE:
      return Where.Device;
    case SE_OBJECT_STREAM:
      return unwrap<Queue>(Handle).lend();
    case SE_OBJECT_MODULE:
      return unwrap<Program>(Handle).get();
    case SE_OBJECT_KERNEL:
      return Handle;
    case SE_OBJECT_EVENT:
      if (const SharedEvent Marker = unwrap<Event>(Handle).get())
        return Marker->get();
      return invalidArgument("an event has no cl_event until it is recorded");
    default:
      return PlatformDevice::lend(Kind, Handle);
    }
  }

private:
  template <typename T, typename F, typename... Ts>
  Expected<void *> create(F Start, Ts &...Arguments) {
    auto Object = std::make_unique<T>(Where, Arguments...);
    if (Error E = Start(*Object))
      return E;
    return Object.release();
  }

  Error describe() {
    std::string Name, DriverName, DriverVersion;
    cl_platform_id Driver = nullptr;
    cl_device_type Type = 0;
    cl_uint AlignmentBits = 0, AddressBits = 0;
    cl_ulong LocalBytes = 0;
    size_t MaxThreads = 0, MaxBlock[16] = {}, ParameterBytes = 0;
    Error Result = Error::success();
    auto Ask = [&](auto &Value, cl_device_info Key) {
      if (!Result)
        Result = CL.clGetDeviceInfo.get(Value, Where.Device, Key);
    };
    Ask(Name, CL_DEVICE_NAME);
    Ask(Properties.MultiprocessorCount, CL_DEVICE_MAX_COMPUTE_UNITS);
    Ask(Properties.TotalMemoryBytes, CL_DEVICE_GLOBAL_MEM_SIZE);
    Ask(Properties.L2CacheBytes, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    Ask(MaxThreads, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    Ask(MaxBlock, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    Ask(LocalBytes, CL_DEVICE_LOCAL_MEM_SIZE);
    Ask(ParameterBytes, CL_DEVICE_MAX_PARAMETER_SIZE);
    Ask(AlignmentBits, CL_DEVICE_MEM_BASE_ADDR_ALIGN);
    Ask(AddressBits, CL_DEVICE_ADDRESS_BITS);
    Ask(Type, CL_DEVICE_TYPE);
    Ask(Driver, CL_DEVICE_PLATFORM);
    Ask(DriverVersion, CL_DRIVER_VERSION);
    if (!Result)
      Result = CL.clGetPlatformInfo.get(DriverName, Driver, CL_PLATFORM_NAME);

    Where.SliceAlignment =
        llvm::assumeAligned(llvm::PowerOf2Ceil(AlignmentBits / 8));
    Where.IsCPU = Type & CL_DEVICE_TYPE_CPU;
    Where.MaxThreadsPerAxis = AddressBits == 32 ? UINT32_MAX : UINT64_MAX;
    const bool IsPoCLOnCPU =
        Where.IsCPU && DriverName == "Portable Computing Language";
    // PoCL numbers the blocks that it runs on a CPU in 32 bits, and crashes or
    // skips blocks if there are more. OpenCL has no query for such a limit.
    Where.MaxBlocksPerGrid = IsPoCLOnCPU ? UINT32_MAX : UINT64_MAX;
    // PoCL 7 may crash if a command names a buffer just as another command ends
    // and frees one of its sub-buffers. On a CPU it keeps one copy of a buffer,
    // so commands on disjoint ranges of it do not disturb each other.
    unsigned Major = 0;
    llvm::StringRef(DriverVersion).consumeInteger(10, Major);
    Where.AvoidsSubBuffers = IsPoCLOnCPU && Major >= 7;
    // Its clEnqueueCopyBufferRect may crash on a sub-buffer.
    Where.CopiesBoxesInRoots = IsPoCLOnCPU;
    setName(Properties, Name);
    identify(Where.Device, Properties);
    Properties.ImageFormats =
        SE_IMAGE_OPENCL_C | SE_IMAGE_OPENCL_BINARY | SE_IMAGE_NATIVE_KERNEL;
    Properties.Capabilities = SE_CAPABILITY_STRIDED_COPIES;
    Properties.WarpSize = 1;
    Properties.MaxThreadsPerBlock = MaxThreads;
    std::copy_n(MaxBlock, 3, Properties.MaxBlock);
    setExtents(Properties.MaxGrid, INT32_MAX, 65535, 65535);
    Properties.MaxSharedBytesPerBlock = LocalBytes;
    Properties.MaxParameterBytes = ParameterBytes;
    Properties.MaxFillPatternBytes = 128;
    Properties.DLPackDeviceType = 4; // kDLOpenCL
    return Result;
  }

  OwnedContext Context;
  Target Where = {};
  SE_DeviceProperties Properties = makeStruct<SE_DeviceProperties>();
  BufferTable Buffers{Where};
  HostAllocator HostMemory{Where};
};

} // namespace

Expected<std::unique_ptr<PlatformDevice>>
openInContext(cl_context Context, cl_device_id Device, uint32_t Ordinal) {
  auto Opened = std::make_unique<OpenCLDevice>();
  if (Error E = Opened->open(Context, Device, Ordinal))
    return E;
  return Opened;
}

} // namespace streamexecutor::opencl
