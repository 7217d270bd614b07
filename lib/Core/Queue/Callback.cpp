//===- Callback.cpp - The user's code, in stream order --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/UserCode.h"
#include "Core/Queue/Routing.h"

namespace streamexecutor {

using namespace detail;

namespace {

/// Owns a callback's closure. As a resource, it is freed even if the platform
/// never runs it, which happens after a fault.
class HostCallback final : public Resource {
public:
  HostCallback(DeviceImpl &Device, llvm::unique_function<void()> Function,
               SourceLocation Where, bool RunsOnce)
      : Resource(&Device), Function(std::move(Function)), Where(Where),
        RunsOnce(RunsOnce) {}

  /// A closure may own memory of any device.
  Footprint getFootprint() const override {
    return {nullptr, SE_OBJECT_DEVICE_MEMORY, 0, SIZE_MAX};
  }

  static void run(void *Context) noexcept {
    auto &Self = *static_cast<HostCallback *>(Context);
    DeviceImpl &Device = Self.getDevice();
    if (Device.isLost())
      return;
    ++Device.RunningCallbacks;
    runWithoutDriver(Device, Device.DroppedByCallbacks,
                     Twine("the callback from ") +
                         (Self.Where.File ? Self.Where.File : "") + ":" +
                         Twine(Self.Where.Line),
                     [&] {
                       Self.Function();
                       if (Self.RunsOnce)
                         Self.Function = nullptr;
                     });
    --Device.RunningCallbacks;
  }

private:
  llvm::unique_function<void()> Function;
  const SourceLocation Where;
  const bool RunsOnce;
};

} // namespace

Stream &Stream::thenCallback(llvm::unique_function<void()> Callback,
                             SourceLocation Where) {
  const Operation Op{"thenCallback", Where};
  return enqueue(*this, Op, [&](StreamImpl &S) -> Error {
    if (!Callback)
      return invalidArgument("the callback is null");
    const auto Closure =
        makeRef<HostCallback>(S.getQueue().getDevice(), std::move(Callback),
                              Where, /*RunsOnce=*/!S.isRecorder());
    Resource *const Needed = Closure.get();
    return S.submit(
        {Op, SE_Callback{sizeof(SE_Callback), HostCallback::run, Closure.get()},
         Needed});
  });
}

} // namespace streamexecutor
