//===- Graph.h - A chain of commands as a CUDA graph ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPH_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPH_H

#include "platforms/cuda/Driver.h"
#include <vector>

namespace streamexecutor::cuda {

/// All calls need the context current.
class Graph {
public:
  explicit Graph(CUcontext Context) : Context(Context) {}

  Error build(llvm::ArrayRef<SE_Command> Commands);
  Error update(size_t Index, const SE_Command &Command);
  CUgraphExec get() const { return Executable.get(); }

private:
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
  unsigned long long InstantiateFlags = 0;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPH_H
