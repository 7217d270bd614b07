//===- QueuedLaunch.h - Spreading a grid over the cores ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_QUEUEDLAUNCH_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_QUEUEDLAUNCH_H

#include "CPU/TaskList.h"
#include "platforms/ptx-cpu/Checker/LaunchChecker.h"
#include "platforms/ptx-cpu/Runtime/BlockRunner.h"
#include "streamexecutor/PlatformTypes.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <string>

namespace streamexecutor::ptxcpu {

/// The three extents that the launch or else the kernel gives a cluster. Null
/// if neither does.
const uint32_t *findClusterShape(const Kernel &Source, const SE_Launch &Launch);

class QueuedLaunch {
public:
  static cpu::TaskList::Storage getStorage(const Kernel &Source) {
    return {Source.getProgram().ParameterBytes + size_t(1), llvm::Align(128)};
  }

  /// The arguments are copied to \p Parameters, which is as getStorage() says.
  /// \p Check is null unless SE_CHECK is on.
  QueuedLaunch(Kernel &Source, const CompiledKernel &Compiled,
               const SE_Launch &Launch, char *Parameters,
               std::unique_ptr<CheckRequest> Check);

  /// Reports a fault through \p Fail, which must set \p IsLost. No
  /// block starts after that.
  void run(const std::atomic<bool> &IsLost,
           llvm::function_ref<void(const std::string &)> Fail) const;

private:
  Kernel &Source;
  const CompiledKernel &Compiled;
  BlockState Common = {};
  bool IsCooperative;
  std::unique_ptr<CheckRequest> Check;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_QUEUEDLAUNCH_H
