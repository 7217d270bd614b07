//===- GraphEdges.h - Choosing a graph's edges and kernels ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPHEDGES_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPHEDGES_H

#include "platforms/cuda/GraphNode.h"
#include "platforms/cuda/OverlapRule.h"

namespace streamexecutor::cuda {

/// Gives \p Nodes, which have the commands of \p Work, their edges, and each
/// launch the form of its kernel that those need. The context is current.
void connect(llvm::MutableArrayRef<GraphNode> Nodes, const SE_Schedule &Work,
             OverlapRule Rule, Variants::MayWaitTy MayWait);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_GRAPHEDGES_H
