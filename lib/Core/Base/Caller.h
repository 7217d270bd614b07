//===- Caller.h - What the calling thread may do ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_CALLER_H
#define STREAMEXECUTOR_LIB_CORE_BASE_CALLER_H

#include "Support/Errors.h"

#include <atomic>
#include <utility>

namespace streamexecutor::detail {

class DropList;
class StreamImpl;

struct ThreadState {
  /// Set while the thread runs a callback, a host kernel or a trace listener,
  /// none of which may call a driver. Objects that it drops wait here.
  DropList *Dropped = nullptr;
  /// Set while the thread runs the body of a replay: the stream it was given.
  StreamImpl *Body = nullptr;
  /// Stands for the latest body of another thread that this one gave work to.
  uint64_t HelpedBody = 0;
};

/// Each launch reads this. With the default model, a shared library would call
/// __tls_get_addr to do so.
[[gnu::tls_model("initial-exec")]] inline thread_local ThreadState ThisThread;

/// Not zero if something about the whole process takes launches off their quick
/// path: one bit for the child of a fork, and above it a count of observers.
inline std::atomic<uint32_t> ProcessState{0};
constexpr uint32_t ForkedChildBit = 1, OneObserver = 2;

/// The child of a fork has neither the driver nor the parent's other threads,
/// which may have held any lock. So it must take no lock.
inline bool isForkedChild() {
  return ProcessState.load(std::memory_order_relaxed) & ForkedChildBit;
}

/// Whether nothing about this thread or process calls for special handling.
inline bool isOrdinaryCaller() {
  return !(reinterpret_cast<uintptr_t>(ThisThread.Dropped) |
           reinterpret_cast<uintptr_t>(ThisThread.Body) |
           ProcessState.load(std::memory_order_relaxed));
}

/// From now on, the child of a fork is refused everything.
void watchForFork();

inline bool mayCallDriver() { return !isForkedChild() && !ThisThread.Dropped; }

/// Says why this thread may not call a driver.
Error reportNoDriver();

inline Error checkMayCallDriver() {
  return LLVM_LIKELY(mayCallDriver()) ? Error::success() : reportNoDriver();
}

/// A call by the user, as errors name it.
struct Operation {
  const char *Name;
  SourceLocation Where;
  llvm::StringRef KernelName = {};

  /// Names this call in a failure that does not yet name one.
  Error annotate(Error E) const;

  template <typename T> Expected<T> annotate(Expected<T> Result) const {
    if (Result)
      return Result;
    return annotate(Result.takeError());
  }

  /// Runs \p Body if the thread may call a driver, and annotates its failure.
  template <typename F> auto perform(F Body) const -> decltype(Body()) {
    if (Error E = checkMayCallDriver())
      return annotate(std::move(E));
    return annotate(Body());
  }
};

/// The error for a null handle.
Error reportNullHandle(const char *What);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_CALLER_H
