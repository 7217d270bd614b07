//===- Callback.cpp - Queueing the user's code ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Queue/Callback.h"
#include "Core/Base/UserCode.h"
#include "Core/Queue/Queue.h"

namespace streamexecutor::detail {
namespace {

/// Owns a callback's closure. As a resource, it is freed even if the platform
/// never runs it, which happens after a fault.
class HostCallback final : public Resource {
public:
  HostCallback(DeviceImpl &Device, void (*Function)(void *),
               UserContext Context, SourceLocation Where, bool RunsOnce)
      : Resource(&Device), Function(Function), Context(std::move(Context)),
        Where(Where), RunsOnce(RunsOnce) {}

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
                       Self.Function(Self.Context.get());
                       if (Self.RunsOnce)
                         Self.Context.reset();
                     });
    --Device.RunningCallbacks;
  }

private:
  void (*const Function)(void *);
  UserContext Context;
  const SourceLocation Where;
  const bool RunsOnce;
};

} // namespace

Error submitCallback(StreamImpl &S, const Operation &Op, void (*Run)(void *),
                     UserContext Context, llvm::ArrayRef<Resource *> Buffers) {
  const auto Closure =
      makeRef<HostCallback>(S.getQueue().getDevice(), Run, std::move(Context),
                            Op.Where, /*RunsOnce=*/!S.isRecorder());
  llvm::SmallVector<Resource *, 3> Needed = {Closure.get()};
  llvm::append_range(Needed, Buffers);
  return S.submit(
      {Op, SE_Callback{sizeof(SE_Callback), HostCallback::run, Closure.get()},
       Needed});
}

} // namespace streamexecutor::detail
