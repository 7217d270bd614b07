//===- Unloader.h - Unloading modules in the background ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_UNLOADER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_UNLOADER_H

#include "platforms/cuda/Driver.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <pthread.h>

namespace streamexecutor::cuda {

/// cuModuleUnload waits for every stream in the context, but holds up no other
/// thread. So a thread of its own, started at the first need, makes the call.
class Unloader {
public:
  explicit Unloader(CUcontext Context);
  /// Waits for the modules that are left. The end of the process does too.
  ~Unloader();

  /// Needs the context current.
  void unload(OwnedModule Module, bool MayHaveVariables);

  /// Waits for the modules that have been given to unload() so far.
  void waitForAll();
  /// Waits for those of them that may hold much memory, which is to say that
  /// they may have variables. Returns whether there were any.
  bool waitForVariables();

private:
  struct Registry;

  /// Whether the thread is running. Needs Mutex.
  bool start();
  /// Finishes the work, and leaves any later work to the callers of unload().
  void stop();
  void work();

  const CUcontext Context;
  std::mutex Mutex;
  std::condition_variable Changed;
  /// This and the rest are guarded by Mutex.
  std::deque<OwnedModule> Pending;
  /// Modules are numbered from one, and are unloaded in that order.
  uint64_t LastGiven = 0, LastWithVariables = 0, LastUnloaded = 0;
  std::optional<pthread_t> Worker;
  bool IsStopped = false;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_UNLOADER_H
