//===- Checker.cpp - The observer that finds hazards ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/Checker.h"

#include "Core/Checker/Examination.h"
#include "Core/Checker/Waits.h"
#include "Core/Command/Observer.h"
#include "Support/Environment.h"

namespace streamexecutor::detail {

namespace {

class Checker final : public Observer {
public:
  Checker() { setEnabled(true); }

  Error observe(DeviceImpl &Device, Timeline *On, const Command &C,
                llvm::function_ref<Error()> Submit) override {
    if (!On)
      return observeOnHost(Device, C, Submit);
    if (C.Tag == Command::Kind::Replay) {
      examineGraph(*On, C.Replay);
      Error Result = Submit();
      if (Result)
        noteFailure(*On);
      return Result;
    }
    Examination Exam(Device, C, /*IsSure=*/true);
    Exam.run([&]() -> StreamShadow & { return StreamShadow::of(*On); });
    Error Result = submit(Device, C, Exam, Submit);
    if (LLVM_LIKELY(!Result))
      return Result;
    noteFailure(*On);
    // What has lost the device may be this very command.
    if (!hasKind(Result, ErrorKind::DeviceLost)) {
      std::lock_guard Lock(CheckerMutex);
      Findings::get().retract(Exam.getStep());
    }
    return Result;
  }

  /// The checker is told of each wait by a HostWait, which can report.
  void noteWait(Timeline &) override {}

private:
  /// A graph's edges order all its commands that conflict, so it is checked as
  /// if they ran one by one.
  static void examineGraph(Timeline &On, const Command::GraphLaunch &Graph) {
    for (size_t I = 0, BodyEnd = 0; I < Graph.Count; ++I) {
      const Command &C = *Graph.Commands[I];
      Examination(On.getDevice(), C, /*IsSure=*/I >= BodyEnd)
          .run([&]() -> StreamShadow & { return StreamShadow::of(On); });
      if (C.isCondition())
        BodyEnd = std::max(BodyEnd, I + 1 + C.Condition.BodyCount);
    }
  }

  /// The work on the copy's buffers has been waited for.
  static Error observeOnHost(DeviceImpl &Device, const Command &C,
                             llvm::function_ref<Error()> Run) {
    HostWait Wait;
    Wait.cover(C.Uses);
    Wait.settle();

    StreamShadow Own(Device, /*Id=*/0);
    Examination Exam(Device, C, /*IsSure=*/true);
    Exam.run([&]() -> StreamShadow & { return Own; });
    Wait.cover(Own.Now);
    Error Result = submit(Device, C, Exam, Run);
    // Even a copy that has failed is over.
    if (Result && !hasKind(Result, ErrorKind::DeviceLost))
      Wait.finishSilently();
    return Wait.finish(std::move(Result));
  }

  static Error submit(DeviceImpl &Device, const Command &C,
                      const Examination &Exam,
                      llvm::function_ref<Error()> Submit) {
    const bool IsLaunch = C.Tag == Command::Kind::Launch;
    if (!Device.has(SE_CAPABILITY_CHECKS) ||
        !(IsLaunch || C.Tag == Command::Kind::Copy))
      return Submit();

    llvm::SmallVector<SE_CheckedArgument, 16> Arguments;
    if (IsLaunch)
      listCheckedArguments(C, Arguments);
    const SE_Check Check = {sizeof(Check), StreamShadow::report, Exam.getTag(),
                            IsLaunch ? Arguments.data() : nullptr};
    PlatformDevice &Backend = Device.getBackend();
    Backend.setCheck(&Check);
    Error Result = Submit();
    Backend.setCheck(nullptr);
    return Result;
  }

  /// A command that was refused races with nothing, and needs no wait.
  static void noteFailure(Timeline &On) {
    HostWait Unknown;
    Unknown.cover(On);
    Unknown.settle();
  }
};

Turn StartingChecker;

} // namespace

Error startCheckerFromEnvironment() {
  static std::atomic<bool> IsDone{false};
  if (IsDone || isForkedChild())
    return Error::success();
  watchForFork();
  std::lock_guard Mine(StartingChecker);
  Expected<uint64_t> IsWanted =
      IsDone ? 0 : getNumberSetting("SE_CHECK", 0, 0, 1);
  if (!IsWanted)
    return IsWanted.takeError();
  if (*IsWanted) {
    Expected<CheckSettings> Settings = CheckSettings::read();
    if (!Settings)
      return Settings.takeError();
    Findings::start(std::move(*Settings));
    CheckerIsOn = true;
    // The list of observers keeps it for good.
    new Checker;
  }
  IsDone = true;
  return Error::success();
}

} // namespace streamexecutor::detail
