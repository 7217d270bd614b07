//===- Stream.cpp - A stream's status, and host work ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/GraphImpl.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {

using namespace detail;

namespace {

/// Owns a callback's closure. As a resource, it is freed even if the platform
/// never runs it, which happens after a fault.
class HostCallback final : public Resource {
public:
  HostCallback(Ref<DeviceImpl> Device, llvm::unique_function<void()> Function,
               bool RunsOnce)
      : Resource(std::move(Device)), Function(std::move(Function)),
        RunsOnce(RunsOnce) {}

  static void run(void *Context) noexcept {
    auto *Self = static_cast<HostCallback *>(Context);
    CallbackScope Scope(Self->getDevice());
    Self->Function();
    if (Self->RunsOnce)
      Self->Function = nullptr;
  }

private:
  llvm::unique_function<void()> Function;
  const bool RunsOnce;
};

} // namespace

Stream &Stream::thenCallback(llvm::unique_function<void()> Callback,
                             SourceLocation Where) {
  const Operation Op{"thenCallback", Where};
  return enqueue(*this, Op, [&](StreamImpl &S) -> Error {
    if (!Callback)
      return invalidArgument("the callback is null");
    // A callback may block for as long as it likes. Whoever waits for a buffer
    // that was used before it must not have to wait for it too.
    const bool IsRecorded = Recording::find(&S);
    if (Error E = IsRecorded ? Error::success()
                             : S.getTimeline().seal(S.getTimeline().now()))
      return E;
    auto Owned =
        makeRef<HostCallback>(&S.getDevice(), std::move(Callback), !IsRecorded);
    const SE_Callback Call = {sizeof(SE_Callback), HostCallback::run,
                              Owned.get()};
    return S.submit(Op, makeCommand(Call), Owned.get());
  });
}

Error Stream::blockHostUntilDone(SourceLocation Where) {
  const Operation Op{"blockHostUntilDone", Where};
  if (Error E = Impl ? checkMayWait(Op) : reportMovedFrom("stream"))
    return Op.annotate(std::move(E));
  if (Error E = Impl->synchronize())
    Impl->fail(Op, std::move(E));
  return Impl->getStatus();
}

bool Stream::isOK() const { return Impl && Impl->isOK(); }

Error Stream::getStatus() const {
  return Impl ? Impl->getStatus() : reportMovedFrom("stream");
}

Error Stream::takeError() {
  return Impl ? Impl->takeError() : reportMovedFrom("stream");
}

Expected<Device> Stream::getDevice() const {
  if (!Impl)
    return reportMovedFrom("stream");
  return Access::construct<Device>(Ref<DeviceImpl>(&Impl->getDevice()));
}

} // namespace streamexecutor
