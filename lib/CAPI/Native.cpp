//===- Native.cpp - Sharing a driver's own objects ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Check.h"
#include "Core/Base/UserCode.h"
#include "Core/Memory/AddressMap.h"
#include "Core/Registry/Devices.h"
#include "Core/Registry/Platforms.h"
#include "Core/Replay/Recorder.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

namespace {

class BorrowedBuffer final : public Buffer {
public:
  /// \p Deleter may be null.
  BorrowedBuffer(DeviceImpl &Device, Handle Memory, size_t Bytes,
                 void (*Deleter)(void *), UserContext Context)
      : Buffer(&Device, Device.has(SE_CAPABILITY_FLAT_ADDRESSES)),
        Memory(std::move(Memory)), Bytes(Bytes), Deleter(Deleter),
        Context(std::move(Context)) {}

  ~BorrowedBuffer() override {
    Memory.reset();
    if (Deleter)
      runUserCode(getDevice(), "the deleter of borrowed memory",
                  [&] { Deleter(Context.get()); });
  }

  /// With no deleter, nothing is given back.
  Footprint getFootprint() const override {
    return {&getDevice(), SE_OBJECT_DEVICE_MEMORY, Deleter ? Bytes : 0};
  }

private:
  Handle Memory;
  const size_t Bytes;
  void (*const Deleter)(void *);
  const UserContext Context;
};

} // namespace

static Error checkPlatform(const char *Platform, const DeviceImpl &Device) {
  if (!Platform || Device.getPlatformName().equals_insensitive(Platform))
    return Error::success();
  return formatError(ErrorKind::DeviceMismatch,
                     "{0} is not a device of the {1} platform",
                     Device.describe(), llvm::StringRef(Platform));
}

static Expected<Ref<DeviceImpl>> openDeviceOf(const char *Platform,
                                              const SE_Native &Native) {
  Expected<PlatformImpl *> Found = startPlatform(Platform);
  return Found ? (*Found)->openDeviceOf(Native) : Found.takeError();
}

se_error *se_device_borrow(const char *Platform, const SE_Native *Context,
                           se_device **Out) {
  return Call(__func__)
      .pointer(Platform, "the platform")
      .input(Context, "the context")
      .result(Out)
      .perform([&] { return give(openDeviceOf(Platform, *Context), Out); });
}

se_error *se_stream_borrow(const char *Platform, se_device *Device,
                           void *Borrowed, se_stream **Out) {
  Call C(__func__);
  if (Device || !Platform)
    C.handle(Device);
  return C.result(Out).perform([&]() -> Error {
    const SE_Native Native = {sizeof(Native), SE_OBJECT_STREAM, 0, Borrowed, 0,
                              nullptr};
    Expected<Ref<DeviceImpl>> Found = Device ? Ref<DeviceImpl>(&unwrap(Device))
                                             : openDeviceOf(Platform, Native);
    if (Error E = Found ? checkPlatform(Platform, **Found) : Found.takeError())
      return E;
    PlatformDevice &Backend = (*Found)->getBackend();
    return give(
        makeStream(**Found,
                   Handle::adopt(Backend, Native.Kind, Backend.borrow(Native)),
                   /*IsBorrowed=*/true),
        Out);
  });
}

se_error *se_kernel_borrow(const char *Platform, se_device *Device,
                           const SE_Native *Kernel, se_kernel **Out) {
  return Call(__func__)
      .handle(Device)
      .input(Kernel, "the kernel")
      .result(Out)
      .perform([&]() -> Error {
        DeviceImpl &Owner = unwrap(Device);
        if (Error E = checkPlatform(Platform, Owner))
          return E;
        if (!Kernel->Handle)
          return invalidArgument("the kernel is null");
        if (!(Owner.getProperties().ImageFormats & SE_IMAGE_NATIVE_KERNEL))
          return unsupported("{0} cannot borrow a kernel", Owner.describe());
        Expected<Ref<ModuleImpl>> Module = ModuleImpl::load(Owner, *Kernel);
        if (!Module)
          return Module.takeError();
        const llvm::ArrayRef<const char *> Names = (*Module)->getKernelNames();
        return give(KernelImpl::find(**Module, Names.empty() ? "" : Names[0]),
                    Out);
      });
}

static Expected<MemoryRange> borrowRange(DeviceImpl &Device,
                                         const se_borrowed_memory &Memory,
                                         UserContext &Context) {
  Expected<size_t> Bytes = getByteCount(Memory.count, Memory.element_size);
  if (!Bytes)
    return Bytes.takeError();
  if (*Bytes && !Memory.handle)
    return invalidArgument("the handle of {0} bytes is null", *Bytes);
  Device.get<Collector>().collect();

  Handle Held;
  SE_Memory View = {};
  if (*Bytes) {
    const SE_Native Native = {sizeof(Native),
                              SE_OBJECT_BORROWED_MEMORY,
                              0,
                              Memory.handle,
                              llvm::SaturatingAdd(Memory.byte_offset, *Bytes),
                              nullptr};
    PlatformDevice &Backend = Device.getBackend();
    if (Error E = Handle::adopt(Backend, Native.Kind, Backend.borrow(Native))
                      .moveInto(Held))
      return E;
    View = getPart({Held.get(), 0, Native.Bytes},
                   Device.has(SE_CAPABILITY_FLAT_ADDRESSES), Memory.byte_offset,
                   *Bytes);
  }
  return makeRange(new BorrowedBuffer(Device, std::move(Held), *Bytes,
                                      Memory.deleter.run, std::move(Context)),
                   View);
}

se_error *se_memory_borrow(const char *Platform, se_device *Device,
                           const se_borrowed_memory *Memory, se_memory *Out) {
  Call C(__func__);
  const se_closure Deleter =
      C.input(Memory, "the memory").isOK() ? Memory->deleter : se_closure();
  UserContext Context(Deleter.context, Deleter.release);
  return C.handle(Device).result(Out).perform([&]() -> Error {
    if (Error E = checkPlatform(Platform, unwrap(Device)))
      return E;
    return giveNew(borrowRange(unwrap(Device), *Memory, Context),
                   Deleter.run || Deleter.release ? BufferShadow::Adopted
                                                  : BufferShadow::Borrowed,
                   Out);
  });
}

static HandleKind getLenderKind(SE_ObjectKind Kind) {
  switch (Kind) {
  case SE_OBJECT_CONTEXT:
  case SE_OBJECT_NATIVE_DEVICE:
    return HandleKind::Device;
  case SE_OBJECT_STREAM:
    return HandleKind::Stream;
  case SE_OBJECT_EVENT:
    return HandleKind::Event;
  case SE_OBJECT_MODULE:
    return HandleKind::Module;
  case SE_OBJECT_KERNEL:
    return HandleKind::Kernel;
  case SE_OBJECT_GRAPH:
    return HandleKind::Graph;
  default:
    return HandleKind::None;
  }
}

static Expected<void *> lendObject(const char *Platform, void *Lender,
                                   SE_ObjectKind Kind) {
  auto Ask = [&](const DeviceImpl &Device, void *Handle) -> Expected<void *> {
    if (Error E = checkPlatform(Platform, Device))
      return E;
    return Device.getBackend().lend(Kind, Handle);
  };
  auto Lend = [&](const auto &Impl) {
    return Ask(Impl.getDevice(), Impl.getHandle());
  };
  auto LendCode = [&](const auto &Impl, ModuleImpl &Module) {
    Expected<void *> Lent = Lend(Impl);
    if (Lent)
      Module.noteExposed();
    return Lent;
  };
  switch (Kind) {
  case SE_OBJECT_STREAM: {
    StreamImpl &On = route(unwrap(static_cast<se_stream *>(Lender)));
    Expected<void *> Lent = Lend(On.getQueue());
    if (Lent && isChecking())
      noteExposed(On.getQueue().getTimeline());
    if (Lent && On.isRecorder())
      static_cast<Recorder &>(On).watchNativeStream();
    return Lent;
  }
  case SE_OBJECT_MODULE: {
    ModuleImpl &Module = unwrap(static_cast<se_module *>(Lender));
    return LendCode(Module, Module);
  }
  case SE_OBJECT_KERNEL: {
    const KernelImpl &Kernel = unwrap(static_cast<se_kernel *>(Lender));
    if (Error E = Kernel.checkUsable())
      return E;
    return LendCode(Kernel, Kernel.getModule());
  }
  case SE_OBJECT_EVENT: {
    EventImpl &Event = unwrap(static_cast<se_event *>(Lender));
    Expected<void *> Lent = Lend(Event);
    if (Lent)
      Event.noteLent();
    return Lent;
  }
  case SE_OBJECT_GRAPH: {
    Expected<Ref<PlatformGraph>> Launched =
        unwrap(static_cast<se_graph *>(Lender)).getLaunched();
    return Launched ? Lend(**Launched) : Launched.takeError();
  }
  default:
    if (isChecking())
      noteExposed(unwrap(static_cast<se_device *>(Lender)));
    return Ask(unwrap(static_cast<se_device *>(Lender)), nullptr);
  }
}

se_error *se_get_native(const char *Platform, void *Lender, SE_ObjectKind Kind,
                        void **Out) {
  const HandleKind Needed = getLenderKind(Kind);
  Call C(__func__);
  if (C.require(Needed != HandleKind::None, "no object of that kind is lent")
          .isOK())
    C.handle(Lender, Needed);
  return C.result(Out).perform(
      [&] { return lendObject(Platform, Lender, Kind).moveInto(*Out); });
}

se_error *se_memory_get_native(const char *Platform, const se_memory *Memory,
                               void **Out) {
  return Call(__func__).memory(Memory).result(Out).perform([&]() -> Error {
    const MemoryRange &Range = MemoryRange::of(*Memory);
    if (Error E = checkRange(Range, nullptr, "the memory"))
      return E;
    if (Error E = checkPlatform(Platform, Range.Base->getDevice()))
      return E;
    if (Range.View.Offset)
      return unsupported("a slice from byte {0} has no handle of its own",
                         Range.View.Offset);
    // The handle may come back as an address.
    if (Range.Base->isFlat())
      consumeError(AddressMap::getAddress(Range).takeError());
    if (isChecking())
      noteExposed(*Range.Base);
    *Out = Range.View.Handle;
    return Error::success();
  });
}
