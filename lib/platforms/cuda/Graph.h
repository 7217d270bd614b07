//===- Graph.h - A chain of commands as a CUDA graph ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPH_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPH_H

#include "platforms/cuda/Driver.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <map>
#include <vector>

namespace streamexecutor::cuda {

/// All calls need the context current.
class Graph {
public:
  explicit Graph(CUcontext Context) : Context(Context) {}

  Error build(llvm::ArrayRef<SE_Command> Commands);
  Error update(size_t Index, const SE_Command &Command);
  /// Must precede each launch. A copy node holds the mapping of its pinned
  /// memory, and faults if that has since been unpinned, even if it has been
  /// pinned again. This updates such nodes, or fails as unsupported.
  Error refreshPinnedCopies();
  CUgraphExec get() const { return Executable.get(); }

private:
  struct PinnedCopy {
    SE_Copy Copy;
    /// The KnownRange::Id of its host memory, when the node was last set.
    unsigned long long RangeId;
  };

  /// Calls \p SetNode, which gives node \p Index this copy, and keeps
  /// PinnedCopies in step. The copy is taken by value, as it may lie there.
  Error setCopy(size_t Index, SE_Copy Copy,
                llvm::function_ref<Error(const CUDA_MEMCPY3D &)> SetNode);
  Error updateCopy(size_t Index, const SE_Copy &Copy);
  Error addLaunch(const SE_Launch &Launch, bool FollowsLaunch,
                  CUgraphNode &Node);
  Error addNode(const SE_Command &Command, bool FollowsLaunch,
                CUgraphNode &Node);
  /// The last node, if there is one.
  llvm::ArrayRef<CUgraphNode> getTail() const {
    return llvm::ArrayRef<CUgraphNode>(Nodes).take_back();
  }

  const CUcontext Context;
  /// An update names its node in the source graph, which must therefore live.
  Owned<CUgraph, &DriverAPI::cuGraphDestroy> Source;
  Owned<CUgraphExec, &DriverAPI::cuGraphExecDestroy> Executable;
  std::vector<CUgraphNode> Nodes;
  /// By index in Nodes.
  std::map<size_t, PinnedCopy> PinnedCopies;
  unsigned long long InstantiateFlags = 0;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPH_H
