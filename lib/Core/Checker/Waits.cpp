//===- Waits.cpp - Tells the checker what orders work ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/Waits.h"

#include "Core/Checker/Shadows.h"
#include "Core/Checker/Uploads.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

void HostWait::addStream(Timeline &On) {
  std::lock_guard Lock(CheckerMutex);
  Covered.push_back(StreamShadow::of(On).Now);
}

void HostWait::addMoment(const Moment &Recorded) {
  std::lock_guard Lock(CheckerMutex);
  Covered.push_back(Recorded);
}

void HostWait::addBuffer(const Buffer &Memory) {
  std::lock_guard Lock(CheckerMutex);
  const BufferShadow *Known = BufferShadow::of(&Memory);
  if (!Known)
    return;
  Known->Accesses.forEachLatestUse(
      [&](const Moment &Use) { Covered.push_back(Use); });
  // The wait is also for the module's kernels, whose launches no history has.
  if (Memory.isVariable()) {
    DeviceMarks = Known->Device.Marks.get();
    DeviceStep = LatestStep;
    DeviceStage = HostMarks::Settled;
  }
}

void HostWait::addDevice(DeviceImpl &Device) {
  const auto &Known = Device.get<DeviceShadow>();
  std::lock_guard Lock(CheckerMutex);
  Covered.push_back(Known.OfPeers);
  DeviceMarks = Known.Marks.get();
  DeviceStep = LatestStep;
}

void HostWait::mark(HostMarks::Stage Stage) const {
  for (const Moment &Each : Covered)
    Each.mark(Stage);
  if (DeviceMarks)
    DeviceMarks->raise(std::min(Stage, DeviceStage), DeviceStep);
}

void HostWait::settle() {
  {
    std::lock_guard Lock(CheckerMutex);
    mark(WaitPurpose == SE_WAIT_INCIDENTAL ? HostMarks::Polled
                                           : HostMarks::Settled);
  }
  Uploads::get().checkPassed();
}

std::string HostWait::pass(bool Reports) {
  settle();
  if (WaitPurpose == SE_WAIT_INCIDENTAL)
    return {};
  // These are one step, or another thread's wait could take the findings.
  std::lock_guard Lock(CheckerMutex);
  mark(HostMarks::Waited);
  return Reports && WaitPurpose == SE_WAIT_OF_PROGRAM
             ? Findings::get().takeDue()
             : std::string();
}

Error HostWait::report(Error Result) {
  if (Result && !hasKind(Result, ErrorKind::DeviceLost))
    return Result;
  const std::string Text = pass(/*Reports=*/true);
  if (Text.empty())
    return Result;
  consumeError(std::move(Result));
  return make_error(ErrorKind::Hazard,
                    "the checker found:\n" + llvm::StringRef(Text).rtrim());
}

/// The caller holds CheckerMutex.
static void followOnStream(StreamShadow &Stream, const Moment &Earlier) {
  Stream.Now.follow(Earlier);
  if (Earlier.On && Earlier.On->OfDevice != Stream.Device.Marks)
    Stream.Device.OfPeers.follow(Earlier);
  if (Stream.IsExposed)
    Earlier.mark(HostMarks::Settled);
}

void noteRecord(Timeline &On, Moment &Recorded) {
  std::lock_guard Lock(CheckerMutex);
  Recorded = StreamShadow::of(On).Now;
}

void noteFollows(Timeline &On, const Moment &Recorded) {
  std::unique_lock Lock(CheckerMutex);
  StreamShadow &Stream = StreamShadow::of(On);
  followOnStream(Stream, Recorded);
  if (!Stream.IsExposed)
    return;
  Lock.unlock();
  Uploads::get().checkPassed();
}

void noteFollows(Timeline &On, const Buffer &Memory) {
  std::unique_lock Lock(CheckerMutex);
  if (const BufferShadow *Known = BufferShadow::of(&Memory))
    Known->Accesses.forEachLatestUse(
        [&](const Moment &Use) { followOnStream(StreamShadow::of(On), Use); });
  Lock.unlock();
  Uploads::get().checkPassed();
}

void noteExposed(Timeline &On) {
  noteExposed(On.getDevice());
  std::unique_lock Lock(CheckerMutex);
  StreamShadow &Stream = StreamShadow::of(On);
  Stream.IsExposed = true;
  Stream.Now.mark(HostMarks::Settled);
  Lock.unlock();
  Uploads::get().checkPassed();
}

void noteExposed(const Moment &Recorded) {
  HostWait Unseen;
  Unseen.cover(Recorded);
  Unseen.settle();
}

void noteExposed(const Buffer &Memory) {
  std::lock_guard Lock(CheckerMutex);
  if (BufferShadow *Known = BufferShadow::of(&Memory))
    Known->Unwritten.clear();
}

void noteExposed(DeviceImpl &Device) {
  auto &Known = Device.get<DeviceShadow>();
  std::lock_guard Lock(CheckerMutex);
  Known.LatestUnknownWrite = UINT64_MAX;
}

void noteHandedOver(const Buffer &Scratch) {
  std::lock_guard Lock(CheckerMutex);
  if (BufferShadow *Known = BufferShadow::of(&Scratch))
    Known->Accesses.forget({0, UINTPTR_MAX});
}

} // namespace streamexecutor::detail
