//===- Uploads.h - Host memory that queued copies read ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_UPLOADS_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_UPLOADS_H

#include "Core/Checker/ByteBox.h"
#include "Core/Checker/Findings.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace streamexecutor::detail {

/// Hashes ordinary memory when a copy of it is queued, and again when the
/// program may next change it. The caller does not hold CheckerMutex.
class Uploads {
public:
  /// Never destroyed, since static objects may queue work at exit.
  static Uploads &get() {
    static auto *All = new Uploads;
    return *All;
  }

  /// Starts to watch \p Bytes, which the command \p At is about to read.
  void add(const ByteBox &Bytes, const Place &By, std::shared_ptr<Strand> On,
           Step At);

  bool hasAny() const { return HasAny.load(std::memory_order_acquire); }

  /// Checks and forgets those that the host has got past.
  void checkPassed() {
    checkIf(
        [](const Upload &U) { return U.At <= U.On->get(HostMarks::Polled); });
  }

  /// The same, for those that a command is about to overwrite.
  void checkWithin(const ByteBox &Bytes) {
    checkIf([&](const Upload &U) { return U.Bytes.spansAnyOf(Bytes); });
  }

private:
  /// Past this, the oldest is checked early.
  static constexpr size_t MaxWatched = 256;

  struct Upload {
    ByteBox Bytes;
    uint64_t Hash;
    Place By;
    std::shared_ptr<Strand> On;
    Step At;
  };

  /// \p IsOver is called with CheckerMutex held.
  void checkIf(llvm::function_ref<bool(const Upload &)> IsOver) {
    if (hasAny())
      checkInTurn(IsOver);
  }
  void checkInTurn(llvm::function_ref<bool(const Upload &)> IsOver);
  static void check(const Upload &Old);

  /// Set until the last check has ended. No thread's wait may return, and let
  /// the program change the memory, while another thread is hashing it.
  std::atomic<bool> HasAny{false};
  Turn Hashing;
  /// Guarded by that turn. The oldest is first.
  std::vector<Upload> Watched;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_UPLOADS_H
