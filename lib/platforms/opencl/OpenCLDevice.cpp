//===- OpenCLDevice.cpp - One device in one context -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/OpenCLDevice.h"
#include "Support/Structs.h"
#include "platforms/opencl/Program.h"
#include "platforms/opencl/Queue.h"
#include "llvm/ADT/DenseMap.h"

namespace streamexecutor::opencl {
namespace {

template <typename T> T &unwrap(void *Handle) {
  return *static_cast<T *>(Handle);
}

class OpenCLDevice final : public PlatformDevice {
public:
  Error open(cl_context Native, cl_device_id Device, uint32_t Ordinal) {
    Where = {Native, Device, 1};
    Properties.Ordinal = Ordinal;
    if (Error E = Context.retain(CL.clRetainContext, Native))
      return E;
    if (Error E = Mappings.create())
      return E;
    return describe();
  }

  const SE_DeviceProperties &getProperties() const override {
    return Properties;
  }

  Expected<void *> allocate(SE_ObjectKind Kind, size_t Bytes) override {
    if (Kind == SE_OBJECT_HOST_MEMORY)
      return allocateOnHost(Bytes);
    OwnedBuffer Buffer;
    if (Error E = Buffer.create(CL.clCreateBuffer, Where.Context,
                                CL_MEM_READ_WRITE, Bytes, nullptr))
      return E;
    return Buffer.release();
  }

  Expected<void *> createStream() override {
    return create<Queue>([](Queue &Q) { return Q.create(); });
  }
  Expected<void *> createEvent(uint32_t) override { return new Event; }
  Error loadModule(const SE_Image &Image, SE_ModuleInfo &Info) override {
    return create<Program>([&](Program &P) { return P.load(Image, Info); })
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
      CL.clReleaseMemObject.Raw(static_cast<cl_mem>(Handle));
    else if (Kind == SE_OBJECT_HOST_MEMORY)
      freeOnHost(Handle);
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
    Expected<SharedEvent> Marker = unwrap<Queue>(S).mark();
    if (Marker)
      unwrap<Event>(E).set(std::move(*Marker));
    return Marker.takeError();
  }
  Error wait(void *S, void *E) override {
    return unwrap<Queue>(S).waitFor(unwrap<Event>(E).get());
  }
  Error synchronize(void *S) override { return unwrap<Queue>(S).synchronize(); }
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
      return create<Queue>([&](Queue &Q) { return Q.borrow(Native.Handle); });
    OwnedBuffer Buffer;
    cl_context Owner = nullptr;
    size_t Bytes = 0;
    if (Error E = Buffer.retain(CL.clRetainMemObject, Native.Handle))
      return E;
    if (Error E =
            CL.clGetMemObjectInfo.get(Owner, Buffer.get(), CL_MEM_CONTEXT))
      return E;
    if (Error E = checkContext(Where, Owner, "buffer"))
      return E;
    if (Error E = CL.clGetMemObjectInfo.get(Bytes, Buffer.get(), CL_MEM_SIZE))
      return E;
    if (Native.Bytes > Bytes)
      return invalidArgument("{0} bytes are claimed of a buffer that has {1}",
                             Native.Bytes, Bytes);
    return Buffer.release();
  }

  Expected<void *> lend(SE_ObjectKind Kind, void *Handle) override {
    switch (Kind) {
    case SE_OBJECT_CONTEXT:
      return Where.Context;
    case SE_OBJECT_NATIVE_DEVICE:
      return Where.Device;
    case SE_OBJECT_STREAM:
      return unwrap<Queue>(Handle).get();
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
  template <typename T, typename F> Expected<void *> create(F Start) {
    auto Object = std::make_unique<T>(Where);
    if (Error E = Start(*Object))
      return E;
    return Object.release();
  }

  Error describe() {
    std::string Name;
    cl_uint AlignmentBits = 0;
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
    Ask(MaxThreads, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    Ask(MaxBlock, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    Ask(LocalBytes, CL_DEVICE_LOCAL_MEM_SIZE);
    Ask(ParameterBytes, CL_DEVICE_MAX_PARAMETER_SIZE);
    Ask(AlignmentBits, CL_DEVICE_MEM_BASE_ADDR_ALIGN);

    Where.SliceAlignment = std::max(AlignmentBits / 8, 1U);
    setName(Properties, Name);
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

  /// OpenCL pins host memory only as the mapping of a buffer.
  Expected<void *> allocateOnHost(size_t Bytes) {
    constexpr size_t Alignment = 256;
    Bytes = llvm::SaturatingAdd(Bytes, Alignment);
    Mapping Pinned;
    if (Error E = Pinned.Buffer.create(CL.clCreateBuffer, Where.Context,
                                       CL_MEM_ALLOC_HOST_PTR, Bytes, nullptr))
      return E;
    cl_int Status = CL_SUCCESS;
    Pinned.Address = CL.clEnqueueMapBuffer.Raw(
        Mappings.get(), Pinned.Buffer.get(), CL_TRUE,
        CL_MAP_READ | CL_MAP_WRITE, 0, Bytes, 0, nullptr, nullptr, &Status);
    if (Error E = check(Status, CL.clEnqueueMapBuffer.Name))
      return E;
    void *Aligned =
        static_cast<char *>(Pinned.Address) +
        llvm::offsetToAlignedAddr(Pinned.Address, llvm::Align(Alignment));
    std::lock_guard Lock(Mutex);
    HostMemory[Aligned] = std::move(Pinned);
    return Aligned;
  }

  void freeOnHost(void *Address) {
    std::lock_guard Lock(Mutex);
    const Mapping &Pinned = HostMemory[Address];
    CL.clEnqueueUnmapMemObject.Raw(Mappings.get(), Pinned.Buffer.get(),
                                   Pinned.Address, 0, nullptr, nullptr);
    consumeError(Mappings.synchronize());
    HostMemory.erase(Address);
  }

  struct Mapping {
    OwnedBuffer Buffer;
    void *Address = nullptr;
  };

  OwnedContext Context;
  Target Where = {};
  SE_DeviceProperties Properties = makeStruct<SE_DeviceProperties>();
  Queue Mappings{Where};
  std::mutex Mutex;
  /// Guarded by Mutex.
  llvm::DenseMap<void *, Mapping> HostMemory;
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
