//===- Native.cpp - Borrowing and lending ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "streamexecutor/detail/Native.h"
#include "Core/Buffer.h"
#include "Core/EventImpl.h"
#include "Core/GraphImpl.h"
#include "Core/KernelImpl.h"
#include "Core/PlatformImpl.h"
#include "Support/Errors.h"
#include "streamexecutor/PlatformManager.h"

namespace streamexecutor::detail {

namespace {

class BorrowedBuffer final : public Buffer {
public:
  BorrowedBuffer(DeviceImpl &Device, Handle Memory,
                 llvm::unique_function<void()> Release)
      : Buffer(&Device, Device.has(SE_CAPABILITY_FLAT_ADDRESSES)),
        Memory(std::move(Memory)), Release(std::move(Release)) {}

  ~BorrowedBuffer() override {
    Memory.reset();
    if (Release)
      Release();
  }

private:
  Handle Memory;
  llvm::unique_function<void()> Release;
};

Error checkPlatform(const char *Platform, const DeviceImpl &Device) {
  if (!Platform || Device.getPlatformName() == Platform)
    return Error::success();
  return formatError(ErrorKind::DeviceMismatch,
                     "{0} is not a device of the {1} platform",
                     Device.describe(), Platform);
}

Expected<Ref<DeviceImpl>> findDevice(const char *Name, const SE_Native &Native,
                                     SourceLocation Where) {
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
Expected<void *> lendObject(const char *Platform, const T &Public,
                            SE_ObjectKind Kind, const char *What,
                            SourceLocation Where) {
  return Operation{"getNative", Where}.perform([&] {
    const auto &Impl = Access::getImpl(Public);
    return Impl ? lendHandle(Platform, Impl->getDevice(), Kind,
                             Impl->getHandle())
                : reportMovedFrom(What);
  });
}

} // namespace

Expected<Device> borrowDevice(const char *Platform, const SE_Native &Context,
                              SourceLocation Where) {
  return Operation{"borrowContext", Where}.perform([&]() -> Expected<Device> {
    Expected<Ref<DeviceImpl>> Found = findDevice(Platform, Context, Where);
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
        Dev ? Access::getImpl(*Dev) : findDevice(Platform, Native, Where);
    if (Error E = Found ? checkPlatform(Platform, **Found) : Found.takeError())
      return E;
    PlatformDevice &Backend = (*Found)->getBackend();
    return StreamImpl::create(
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
        return (*Module)->getKernelBySymbol(Names.empty() ? "" : Names[0]);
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

    Device.collect();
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
    return makeRange(
        new BorrowedBuffer(Device, std::move(Held), std::move(Memory.Release)),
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
  return lendObject(Platform, S, SE_OBJECT_STREAM, "stream", Where);
}

Expected<void *> lend(const char *Platform, const Event &E,
                      SourceLocation Where) {
  Expected<void *> Lent =
      lendObject(Platform, E, SE_OBJECT_EVENT, "event", Where);
  if (Lent)
    Access::getImpl(E)->noteLent();
  return Lent;
}

Expected<void *> lend(const char *Platform, const Module &M,
                      SourceLocation Where) {
  return lendObject(Platform, M, SE_OBJECT_MODULE, "module", Where);
}

Expected<void *> lend(const char *Platform, const KernelBase &K,
                      SourceLocation Where) {
  return lendObject(Platform, K, SE_OBJECT_KERNEL, "kernel", Where);
}

Expected<void *> lend(const char *Platform, const Graph &G,
                      SourceLocation Where) {
  return Operation{"getNative", Where}.perform([&]() -> Expected<void *> {
    const Ref<GraphImpl> &Impl = Access::getImpl(G);
    Expected<Ref<NativeGraph>> Native =
        Impl ? Impl->getNative() : reportMovedFrom("graph");
    if (!Native)
      return Native.takeError();
    return lendHandle(Platform, (*Native)->getDevice(), SE_OBJECT_GRAPH,
                      (*Native)->getHandle());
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
  return Operation{Name, Where}.performWait([&]() -> Expected<Device> {
    if (Error E = checkRange(Range, nullptr, "the memory"))
      return E;
    if (Error E = Range.Base->waitUntilIdle())
      return E;
    return Access::construct<Device>(Ref<DeviceImpl>(&Range.Base->getDevice()));
  });
}

} // namespace streamexecutor::detail
