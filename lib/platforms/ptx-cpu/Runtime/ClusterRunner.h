//===- ClusterRunner.h - Running one cluster at a time ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CLUSTERRUNNER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CLUSTERRUNNER_H

#include "platforms/ptx-cpu/Runtime/BlockRunner.h"

#include <memory>

namespace streamexecutor::ptxcpu {

/// Lets a cluster's blocks take turns on one thread of the host, which makes
/// all that they do to each other's shared memory atomic. Their shared memories
/// lie as far apart as their addresses do, so an access to another block's
/// needs no code of its own. The gaps are never touched.
class ClusterRunner {
public:
  /// The memory that a runner needs.
  static size_t getBytes(const GridState &Grid);

  /// \p Memory is aligned to 1024 bytes.
  ClusterRunner(const GridState &Grid, char *Memory, uint32_t Worker);
  ClusterRunner(const ClusterRunner &) = delete;
  ClusterRunner &operator=(const ClusterRunner &) = delete;

  /// Has \p Watcher watch all blocks. Returns false if there is too little
  /// memory.
  bool attach(ClusterChecker &Watcher) {
    Checker = &Watcher;
    return llvm::all_of(
        Blocks, [&](const auto &Member) { return Member->attach(Watcher); });
  }

  /// \p Index counts clusters.
  void start(const uint32_t (&Index)[3]);

  /// Gives each block a turn. Returns true if the cluster is done or has
  /// failed.
  bool run();

private:
  void reportDeadlock();

  const GridState &Grid;
  ClusterState State;
  ClusterChecker *Checker = nullptr;
  llvm::SmallVector<std::unique_ptr<BlockRunner>, 2> Blocks;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_CLUSTERRUNNER_H
