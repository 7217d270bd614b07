//===- Graph.h - Commands as CUDA graphs ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPH_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPH_H

#include "platforms/cuda/ConditionKernel.h"
#include "platforms/cuda/GraphInstance.h"
#include "platforms/cuda/Heap.h"
#include "platforms/cuda/StreamSet.h"

#include <map>

namespace streamexecutor::cuda {

/// Keeps the commands, and the instances that run them. It starts with one. If
/// many launches change at each replay, it adds one that hides their patches:
/// with a table of arguments if the kernels can read one, and otherwise in
/// stages, so that the host patches each while the one before it runs.
///
/// Calls need the context current, except for updateLaunch().
class Graph {
public:
  /// What a graph uses of its device.
  struct Environment {
    CUcontext Context;
    const SE_DeviceProperties &Device;
    Heap &Memory;
    StreamSet &Streams;
    ConditionKernel &Conditions;
  };

  explicit Graph(const Environment &Around) : Around(Around) {}
  Graph(const Graph &) = delete;
  Graph &operator=(const Graph &) = delete;
  ~Graph();

  Error build(const SE_Schedule &Work);
  Error updateLaunch(size_t Index, const SE_Launch &Launch);
  /// Takes any other command.
  Error update(size_t Index, const SE_Command &Command);
  Error launch(Stream &On);
  /// From now on, the executable that this gives is the one that is launched.
  Expected<CUgraphExec> lend();

private:
  /// \name With Mutex held
  /// @{
  Error updateInstances(size_t Index);
  Error notePinning(size_t Index);
  /// A copy node holds the mapping of its pinned memory, and faults if that has
  /// since been unpinned, even if it has been pinned again. This updates such
  /// nodes, or fails as unsupported.
  Error refreshPinnedCopies();
  void tryTable();
  void tryStages();
  GraphInstance &chooseInstance(Stream &On);
  /// @}

  const Environment Around;
  /// Only lend() may overlap another call.
  std::mutex Mutex;
  /// It is sized once, and its elements never move.
  std::vector<GraphNode> Nodes;
  bool HasCallbacks = false, IsLent = false;
  CUfunction SetCondition = nullptr;
  /// For each copy of pinned memory, the KnownRange::Id when it was last set.
  std::map<size_t, unsigned long long> PinnedCopies;

  std::unique_ptr<GraphInstance> Whole, Tabled, Staged;
  void *Table = nullptr;
  bool HasTriedStages = false;
  /// Since the last launch: how many launches have changed that read no table,
  /// and those of them that may be able to.
  size_t Patches = 0;
  std::vector<uint32_t> Candidates;
  /// Whether the last launch had many patches too.
  bool HadManyPatches = false;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPH_H
