//===- QueuedLaunch.h - Spreading a grid over the cores ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_QUEUEDLAUNCH_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_QUEUEDLAUNCH_H

#include "CPU/WorkQueue.h"
#include "platforms/ptx-cpu/BlockRunner.h"

namespace streamexecutor::ptxcpu {

class QueuedLaunch {
public:
  /// The parameters are copied into \p Arena.
  QueuedLaunch(const Kernel &Source, const CompiledKernel &Compiled,
               const SE_Launch &Launch, cpu::TaskArena &Arena);

  /// Stops early once \p IsLost, which \p Fail brings about.
  void run(llvm::function_ref<bool()> IsLost,
           llvm::function_ref<void(const std::string &)> Fail) const;

private:
  const Kernel &Source;
  const CompiledKernel &Compiled;
  BlockState Common = {};
  bool IsCooperative;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_QUEUEDLAUNCH_H
