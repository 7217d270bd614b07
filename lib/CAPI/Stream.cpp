//===- Stream.cpp - Making, waiting for and asking a stream ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "Core/Checker/Arguments.h"
#include "Core/Queue/Callback.h"
#include "Core/Registry/Devices.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

static se_error *createStream(const char *Name, se_device *Device,
                              int32_t Priority, se_stream **Out) {
  return Call(Name).handle(Device).result(Out).perform([&] {
    DeviceImpl &Owner = unwrap(Device);
    return give(makeStream(Owner, Owner.get<Collector>().create([&] {
                  return Owner.createStream(Priority);
                }),
                           /*IsBorrowed=*/false),
                Out);
  });
}

se_error *se_stream_create(se_device *Device, se_stream **Out) {
  return createStream(__func__, Device, 0, Out);
}

se_error *se_stream_create_with_priority(se_device *Device, int32_t Priority,
                                         se_stream **Out) {
  return createStream(__func__, Device, Priority, Out);
}

se_error *se_stream_get_device(se_stream *Stream, se_device **Out) {
  return Call(__func__).handle(Stream).result(Out).run(
      [&] { return share(unwrap(Stream).getQueue().getDevice(), Out); });
}

/// Calls `Wait(Timeline &)`, which says whether the work is done. If \p Blocks,
/// any failure stays on the stream; otherwise only the device's loss does.
template <typename F>
static se_error *waitWith(Call &C, se_stream *Stream, bool Blocks, bool *IsDone,
                          F Wait) {
  return C.handle(Stream).result(IsDone).run([&]() -> Error {
    // A callback or a deleter may release the stream during the wait.
    const Ref<StreamImpl> On = &route(unwrap(Stream));
    if (Error E = checkMayWait(C.getOperation(), On.get()))
      return E;
    Queue &Target = On->getQueue();
    HostWait Checked;
    Checked.cover(Target.getTimeline());
    Expected<bool> Done = Wait(Target.getTimeline());
    if (Done && !*Done)
      return Error::success();
    Error Failure = Done.takeError();
    if (Failure && !Blocks && !hasKind(Failure, ErrorKind::DeviceLost))
      return Failure;
    // Collecting garbage runs deleters, which may free what was being copied.
    if (isChecking() && (!Failure || hasKind(Failure, ErrorKind::DeviceLost)))
      Target.failWithFindings(C.getOperation(), Checked);
    Target.noteIdle();
    if (Failure)
      Target.fail(C.getOperation(), std::move(Failure));
    *IsDone = Target.isOK();
    return Target.getStatus();
  });
}

static se_error *waitFor(Call C, se_stream *Stream, uint64_t Nanoseconds,
                         bool *IsDone) {
  const Deadline Limit(Nanoseconds);
  return waitWith(C, Stream, !Limit.isSet(), IsDone,
                  [&](Timeline &On) -> Expected<bool> {
                    if (Limit.isSet())
                      return On.synchronizeFor(Limit);
                    if (Error E = On.synchronize())
                      return E;
                    return true;
                  });
}

se_error *se_stream_wait(se_stream *Stream) {
  bool IsDone = false;
  return waitFor(Call(__func__), Stream, SE_NO_TIME_LIMIT, &IsDone);
}

se_error *se_stream_wait_for(se_stream *Stream, uint64_t Nanoseconds,
                             const se_site *Site, bool *IsDone) {
  return waitFor(Call(__func__, Site), Stream, Nanoseconds, IsDone);
}

se_error *se_stream_is_done(se_stream *Stream, const se_site *Site,
                            bool *IsDone) {
  Call C(__func__, Site);
  return waitWith(C, Stream, /*Blocks=*/false, IsDone,
                  [](Timeline &On) { return On.isIdle(); });
}

se_error *se_stream_get_status(se_stream *Stream) {
  return Call(__func__).handle(Stream).run(
      [&] { return unwrap(Stream).getQueue().getStatus(); });
}

se_error *se_stream_take_error(se_stream *Stream) {
  return Call(__func__).handle(Stream).run(
      [&] { return unwrap(Stream).getQueue().takeError(); });
}

static Error enablePeer(Queue &On, DeviceImpl &Theirs) {
  DeviceImpl &Mine = On.getDevice();
  if (Error E = checkMayCallDriver())
    return E;
  if (&Mine == &Theirs)
    return Error::success();
  if (!Mine.isConnectedTo(Theirs))
    return unsupported("{0} cannot use the memory of {1}", Mine.describe(),
                       Theirs.describe());
  Expected<void *> Context = Mine.getBackend().lend(SE_OBJECT_CONTEXT, nullptr);
  if (Error E = Context ? Theirs.getBackend().allowPeerAccess(*Context)
                        : Context.takeError())
    return E;
  Mine.shareFaultsWith(Theirs);
  On.setPeer(Theirs, true);
  if (isChecking())
    notePeerAccess(Mine);
  return Error::success();
}

se_error *se_stream_set_peer_access(se_stream *Stream, se_device *Peer,
                                    bool IsEnabled) {
  return Call(__func__).handle(Stream).handle(Peer).run([&]() -> Error {
    if (IsEnabled)
      return enablePeer(unwrap(Stream).getQueue(), unwrap(Peer));
    if (isForkedChild())
      return reportNoDriver();
    unwrap(Stream).getQueue().setPeer(unwrap(Peer), false);
    return Error::success();
  });
}

se_error *se_stream_callback(se_stream *Stream, se_closure Callback,
                             const se_site *Site) {
  UserContext Context(Callback.context, Callback.release);
  Call C(__func__, Site);
  return C.pointer(Callback.run, "the callback")
      .enqueue(Stream, [&](StreamImpl &On) {
        return submitCallback(On, C.getOperation(), Callback.run,
                              std::move(Context));
      });
}
