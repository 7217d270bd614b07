//===- Examination.h - The checks of one command ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_EXAMINATION_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_EXAMINATION_H

#include "Core/Checker/Shadows.h"
#include "Core/Checker/Touches.h"

namespace streamexecutor::detail {

/// Gives a command that is not a replay its step, enters it in the histories,
/// and adds what that finds to the findings.
class Examination {
public:
  /// Unless \p IsSure, the command is in a loop or a branch that the device
  /// runs, and so may run any number of times.
  Examination(DeviceImpl &Device, const Command &C, bool IsSure)
      : Device(Device), C(C), Touched(C), IsSure(IsSure) {}

  /// `GetStream()` is called with CheckerMutex held.
  template <typename F> void run(F GetStream) {
    std::unique_lock Lock(CheckerMutex);
    enter(GetStream());
    Lock.unlock();
    conclude();
  }

  Step getStep() const { return At; }
  /// Only for a device that checks kernels.
  uint64_t getTag() const { return Tag; }

private:
  /// \name With CheckerMutex held
  /// @{
  void enter(StreamShadow &On);
  void enterTouch(const Touch &T);
  void trackCopiedBytes();
  bool readsWatchableMemory() const;
  /// @}

  void conclude() const;
  void watchHostMemory() const;
  void reportRace(const Conflict &Found, const Touch &Later) const;
  void reportUnwritten(ByteRun Bytes) const;
  void report(const char *Kind, std::string Places, std::string Text) const;

  DeviceImpl &Device;
  const Command &C;
  const Touches Touched;
  const bool IsSure;

  StreamShadow *Stream = nullptr;
  Step At = 0;
  uint64_t Tag = 0;
  bool HasSettled = false, IsUpload = false;

  /// Each conflict, and the touch that is its later half.
  llvm::SmallVector<Conflict, 0> Conflicts;
  llvm::SmallVector<const Touch *, 0> Culprits;
  std::optional<ByteRun> Unwritten;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_EXAMINATION_H
