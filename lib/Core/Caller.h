//===- Caller.h - What the calling thread may do --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CALLER_H
#define STREAMEXECUTOR_LIB_CORE_CALLER_H

#include "Support/Errors.h"

#include <atomic>

namespace streamexecutor::detail {

class DeviceImpl;
struct Recording;

struct ThreadState {
  /// Set while the thread runs a callback or a host kernel for this device.
  DeviceImpl *CallbackDevice = nullptr;
  /// Set while the thread runs the body of a replay.
  Recording *ActiveRecording = nullptr;
};

inline thread_local ThreadState ThisThread;

/// Conditions of the whole process that take a launch off its fast path.
enum ProcessFlag : uint32_t { ForkedChild = 1 << 0, Tracing = 1 << 1 };
inline std::atomic<uint32_t> ProcessFlags{0};

inline bool isForkedChild() {
  return ProcessFlags.load(std::memory_order_relaxed) & ForkedChild;
}

/// Whether nothing about this thread or process calls for special handling.
inline bool isOrdinaryCaller() {
  return !(reinterpret_cast<uintptr_t>(ThisThread.CallbackDevice) |
           reinterpret_cast<uintptr_t>(ThisThread.ActiveRecording) |
           ProcessFlags.load(std::memory_order_relaxed));
}

/// From now on, the child of a fork is refused everything.
void watchForFork();

/// Fails where no driver may be called.
Error checkMayCallDriver();

/// Fails in the body of a replay, whose work has not been queued yet.
Error checkNotInBody(const char *Action);

struct Operation;

/// Fails where the user may not wait for a device. In a body it fails the
/// replay too, since what follows may rest on results that are not there.
Error checkMayWait(const Operation &Op);

/// Whether a destructor may wait for a device.
bool mayWait();

/// Marks the thread as running the user's code on a platform's behalf.
class CallbackScope {
public:
  explicit CallbackScope(DeviceImpl &Device)
      : Outer(std::exchange(ThisThread.CallbackDevice, &Device)) {}
  CallbackScope(const CallbackScope &) = delete;
  CallbackScope &operator=(const CallbackScope &) = delete;
  ~CallbackScope() { ThisThread.CallbackDevice = Outer; }

private:
  DeviceImpl *Outer;
};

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

  /// The same, for a body that waits for the device.
  template <typename F> auto performWait(F Body) const -> decltype(Body()) {
    if (Error E = checkMayWait(*this))
      return annotate(std::move(E));
    return annotate(Body());
  }
};

/// The error for a handle that has no object.
Error reportMovedFrom(const char *What);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CALLER_H
