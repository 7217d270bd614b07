//===- Native.cpp - Borrowing and lending ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/detail/Native.h"
#include "Core/Base/UserCode.h"
#include "Core/Queue/EventImpl.h"
#include "Core/Queue/Routing.h"
#include "Core/Registry/Devices.h"
#include "Core/Registry/PlatformImpl.h"
#include "Core/Replay/GraphImpl.h"
#include "Support/Errors.h"
#include "streamexecutor/PlatformManager.h"

namespace streamexecutor::detail {

namespace {

class BorrowedBuffer final : public Buffer {
public:
  BorrowedBuffer(DeviceImpl &Device, Handle Memory, size_t Bytes,
                 llvm::unique_function<void()> Release)
      : Buffer(&Device, Device.has(SE_CAPABILITY_FLAT_ADDRESSES)),
        Memory(std::move(Memory)), Bytes(Bytes), Release(std::move(Release)) {}

  ~BorrowedBuffer() override {
    Memory.reset();
    if (Release)
      runUserCode(getDevice(), "the deleter of borrowed memory", Release);
  }

  /// With no deleter, nothing is given back.
  Footprint getFootprint() const override {
    return {&getDevice(), SE_OBJECT_DEVICE_MEMORY, Release ? Bytes : 0};
  }

private:
  Handle Memory;
  const size_t Bytes;
  llvm::unique_function<void()> Release;
};

Error checkPlatform(const char *Platform, const DeviceImpl &Device) {
  if (!Platform || Device.getPlatformName() == Platform)
    return Error::success();
  return formatError(ErrorKind::DeviceMismatch,
                     "{0} is not a device of the {1} platform",
                     Device.describe(), Platform);
}

Expected<Ref<DeviceImpl>>
openDeviceOf(const char *Name, const SE_Native &Native, SourceLocation Where) {
  Expected<Platform *> Found = PlatformManager::getPlatformByName(Name, Where);
  if (!Found)
    return Found.takeError();
  return static_cast<PlatformImpl *>(*Found)->openDeviceOf(Native);
}

Expected<void *> lendHandle(const char *Platform, const DeviceImpl &Device,
                            SE_ObjectKind Kind, void *Handle) {
  if (Error E = checkPlatform(Platform, Device))
    return E;
  return Device.getBackend().lend(Kind, Handle);
}

template <typename T>
Expected<void *> lendObject(const char *Platform, const T *Impl,
                            SE_ObjectKind Kind, const char *What,
                            SourceLocation Where) {
  return Operation{"getNative", Where}.perform([&] {
    return Impl ? lendHandle(Platform, Impl->getDevice(), Kind,
                             Impl->getHandle())
                : reportMovedFrom(What);
  });
}

} // namespace

Expected<Device> borrowDevice(const char *Platform, const SE_Native &Context,
                              SourceLocation Where) {
  return Operation{"borrowContext", Where}.perform([&]() -> Expected<Device> {
    Expected<Ref<DeviceImpl>> Found = openDeviceOf(Platform, Context, Where);
    if (!Found)
      return Found.takeError();
    return Access::construct<Device>(std::move(*Found));
  });
}

Expected<Stream> borrowStream(const char *Platform, const Device *Dev,
                              void *Borrowed, SourceLocation Where) {
  return Operation{"borrowStream", Where}.perform([&]() -> Expected<Stream> {
    const SE_Native Native = makeNative(SE_OBJECT_STREAM, Borrowed);
    Expected<Ref<DeviceImpl>> Found =
        Dev ? Access::getImpl(*Dev) : openDeviceOf(Platform, Native, Where);
    if (Error E = Found ? checkPlatform(Platform, **Found) : Found.takeError())
      return E;
    PlatformDevice &Backend = (*Found)->getBackend();
    return makeStream(
        **Found, Handle::adopt(Backend, Native.Kind, Backend.borrow(Native)),
        /*IsBorrowed=*/true);
  });
}

Expected<Ref<KernelImpl>> borrowKernel(const char *Platform, const Device &Dev,
                                       const SE_Native &Kernel,
                                       SourceLocation Where) {
  return Operation{"borrowKernel", Where}.perform(
      [&]() -> Expected<Ref<KernelImpl>> {
        DeviceImpl &Device = *Access::getImpl(Dev);
        if (Error E = checkPlatform(Platform, Device))
          return E;
        if (!Kernel.Handle)
          return invalidArgument("the kernel is null");
        Expected<Ref<ModuleImpl>> Module = ModuleImpl::load(Device, Kernel);
        if (!Module)
          return Module.takeError();
        const llvm::ArrayRef<const char *> Names = (*Module)->getKernelNames();
        return KernelImpl::findBySymbol(**Module,
                                        Names.empty() ? "" : Names[0]);
      });
}

Expected<MemoryRange> borrowMemory(const char *Platform, const Device &Dev,
                                   BorrowedMemory Memory,
                                   SourceLocation Where) {
  return Operation{"borrowMemory", Where}.perform([&]()
                                                      -> Expected<MemoryRange> {
    DeviceImpl &Device = *Access::getImpl(Dev);
    if (Error E = checkPlatform(Platform, Device))
      return E;
    Expected<size_t> Bytes =
        getByteCount(Memory.ElementCount, Memory.ElementSize);
    if (!Bytes)
      return Bytes.takeError();
    if (*Bytes && !Memory.Handle)
      return invalidArgument("the handle of {0} bytes is null", *Bytes);

    Device.get<Collector>().collect();
    Handle Held;
    SE_Memory View = {};
    if (*Bytes) {
      SE_Native Native = makeNative(SE_OBJECT_BORROWED_MEMORY, Memory.Handle);
      Native.Bytes = llvm::SaturatingAdd(Memory.ByteOffset, *Bytes);
      PlatformDevice &Backend = Device.getBackend();
      if (Error E = Handle::adopt(Backend, Native.Kind, Backend.borrow(Native))
                        .moveInto(Held))
        return E;
      View = getPart({Held.get(), 0, Native.Bytes},
                     Device.has(SE_CAPABILITY_FLAT_ADDRESSES),
                     Memory.ByteOffset, *Bytes);
    }
    return makeRange(new BorrowedBuffer(Device, std::move(Held), *Bytes,
                                        std::move(Memory.Release)),
                     View);
  });
}

Expected<void *> lend(const char *Platform, const Device &Dev,
                      SE_ObjectKind Kind, SourceLocation Where) {
  return Operation{"getNative", Where}.perform([&] {
    return lendHandle(Platform, *Access::getImpl(Dev), Kind, nullptr);
  });
}

Expected<void *> lend(const char *Platform, const Stream &S,
                      SourceLocation Where) {
  const auto &Impl = Access::getImpl(S);
  return lendObject(Platform, Impl ? &Impl->getQueue() : nullptr,
                    SE_OBJECT_STREAM, "stream", Where);
}

Expected<void *> lend(const char *Platform, const Event &E,
                      SourceLocation Where) {
  Expected<void *> Lent = lendObject(Platform, Access::getImpl(E).get(),
                                     SE_OBJECT_EVENT, "event", Where);
  if (Lent)
    Access::getImpl(E)->noteLent();
  return Lent;
}

Expected<void *> lend(const char *Platform, const Module &M,
                      SourceLocation Where) {
  return lendObject(Platform, Access::getImpl(M).get(), SE_OBJECT_MODULE,
                    "module", Where);
}

Expected<void *> lend(const char *Platform, const KernelBase &K,
                      SourceLocation Where) {
  return lendObject(Platform, Access::getImpl(K).get(), SE_OBJECT_KERNEL,
                    "kernel", Where);
}

Expected<void *> lend(const char *Platform, const Graph &G,
                      SourceLocation Where) {
  return Operation{"getNative", Where}.perform([&]() -> Expected<void *> {
    const Ref<GraphImpl> &Impl = Access::getImpl(G);
    Expected<Ref<PlatformGraph>> Launched =
        Impl ? Impl->getLaunched() : reportMovedFrom("graph");
    if (!Launched)
      return Launched.takeError();
    return lendHandle(Platform, (*Launched)->getDevice(), SE_OBJECT_GRAPH,
                      (*Launched)->getHandle());
  });
}

Expected<void *> lend(const char *Platform, const MemoryRange &Range,
                      SourceLocation Where) {
  return Operation{"getNative", Where}.perform([&]() -> Expected<void *> {
    if (Error E = checkRange(Range, nullptr, "the memory"))
      return E;
    if (Error E = checkPlatform(Platform, Range.Base->getDevice()))
      return E;
    if (Range.View.Offset)
      return unsupported("a slice from byte {0} has no handle of its own",
                         Range.View.Offset);
    return Range.View.Handle;
  });
}

Expected<Device> settleMemory(const MemoryRange &Range, const char *Name,
                              SourceLocation Where) {
  return performWait({Name, Where}, [&]() -> Expected<Device> {
    if (Error E = checkRange(Range, nullptr, "the memory"))
      return E;
    if (Error E = Range.Base->waitUntilIdle())
      return E;
    return Access::construct<Device>(Ref<DeviceImpl>(&Range.Base->getDevice()));
  });
}

} // namespace streamexecutor::detail
