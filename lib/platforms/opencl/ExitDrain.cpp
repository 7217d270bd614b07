//===- ExitDrain.cpp - Waiting for queued work at exit --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/ExitDrain.h"
#include "platforms/opencl/Loader.h"
#include "platforms/opencl/NativeQueue.h"

#include <chrono>
#include <cstdlib>
#include <mutex>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

namespace streamexecutor::opencl {

/// The process that launched. The child of a fork has none of its threads.
static pid_t LaunchingProcess;

static bool isPending(const OwnedEvent &Marker) {
  cl_int Status = CL_COMPLETE;
  consumeError(CL.clGetEventInfo.get(Status, Marker.get(),
                                     CL_EVENT_COMMAND_EXECUTION_STATUS));
  return Status > CL_COMPLETE;
}

static void drainQueues() {
  using namespace std::chrono_literals;
  if (getpid() != LaunchingProcess)
    return;
  // This may run twice, and the limits are for both runs together.
  static const auto Start = std::chrono::steady_clock::now();
  for (const std::shared_ptr<NativeQueue> &Queue : NativeQueue::listAll()) {
    OwnedEvent Marker;
    if (llvm::errorToBool(Queue->mark(Marker)))
      continue;
    while (isPending(Marker) && std::chrono::steady_clock::now() - Start <
                                    (Queue->RunningCallbacks ? 500ms : 10000ms))
      std::this_thread::sleep_for(100us);
  }
}

namespace {

/// An atexit() handler runs too late for the static objects that a driver
/// constructs after it is registered. exit() destroys the calling thread's
/// thread_local objects before any of those, so the main thread drains the
/// queues then as well. Other threads also destroy theirs when they merely end.
struct ExitHook {
  ExitHook() {
    static std::once_flag Registered;
    std::call_once(Registered, [] {
      LaunchingProcess = getpid();
      std::atexit(drainQueues);
    });
  }
  ~ExitHook() {
    if (syscall(SYS_gettid) == getpid())
      drainQueues();
  }
};

} // namespace

void drainQueuesAtExit() { thread_local const ExitHook Hook; }

} // namespace streamexecutor::opencl
