//===- Graphs.cpp - The fake driver's graphs ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A graph is a chain, and a node's handle is its position, counted from one.
///
//===----------------------------------------------------------------------===//

#include "FakeCUDA/Objects.h"

namespace fakecuda {

namespace {

struct Executable : Graph {};

CUresult translate(const CUDA_KERNEL_NODE_PARAMS *P, Work &Task) {
  return makeLaunch(*P, *getCurrentContext(), Task);
}
CUresult translate(const CUDA_MEMCPY3D *P, Work &Task) {
  return makeCopy(*P, Task);
}
CUresult translate(const CUDA_MEMSET_NODE_PARAMS *P, Work &Task) {
  return makeFill(*P, Task);
}
CUresult translate(const CUDA_HOST_NODE_PARAMS *P, Work &Task) {
  Task = makeHostCall(P->fn, P->userData);
  return CUDA_SUCCESS;
}

template <typename T>
CUresult addNode(CUgraphNode *Node, CUgraph Handle, const T *Parameters) {
  std::vector<Work> &Nodes = find<Graph>(Handle)->Nodes;
  *Node = reinterpret_cast<CUgraphNode>(Nodes.size() + 1);
  return translate(Parameters, Nodes.emplace_back());
}

template <typename T>
CUresult setNode(CUgraphExec Handle, CUgraphNode Node, const T *Parameters) {
  return translate(Parameters, find<Executable>(Handle)->Nodes.at(
                                   reinterpret_cast<uintptr_t>(Node) - 1));
}

} // namespace

DRIVER_CALL(cuGraphCreate, 10000, NeedsContext, CUgraph *Result, unsigned) {
  return publish(Result, std::make_shared<Graph>());
}
DRIVER_CALL(cuGraphDestroy, 10000, Releases, CUgraph Handle) {
  return retire<Graph>(Handle);
}
DRIVER_CALL(cuGraphExecDestroy, 10000, Releases, CUgraphExec Handle) {
  return retire<Executable>(Handle);
}

DRIVER_CALL(cuGraphAddKernelNode, 12000, NeedsContext, CUgraphNode *Node,
            CUgraph Handle, const CUgraphNode *, size_t,
            const CUDA_KERNEL_NODE_PARAMS *P) {
  return addNode(Node, Handle, P);
}
DRIVER_CALL(cuGraphAddMemcpyNode, 10000, NeedsContext, CUgraphNode *Node,
            CUgraph Handle, const CUgraphNode *, size_t, const CUDA_MEMCPY3D *P,
            CUcontext) {
  return addNode(Node, Handle, P);
}
DRIVER_CALL(cuGraphAddMemsetNode, 10000, NeedsContext, CUgraphNode *Node,
            CUgraph Handle, const CUgraphNode *, size_t,
            const CUDA_MEMSET_NODE_PARAMS *P, CUcontext) {
  return addNode(Node, Handle, P);
}
DRIVER_CALL(cuGraphAddHostNode, 10000, NeedsContext, CUgraphNode *Node,
            CUgraph Handle, const CUgraphNode *, size_t,
            const CUDA_HOST_NODE_PARAMS *P) {
  return addNode(Node, Handle, P);
}
DRIVER_CALL(cuGraphAddDependencies, 12030, NeedsContext, CUgraph,
            const CUgraphNode *, const CUgraphNode *, const CUgraphEdgeData *,
            size_t) {
  return CUDA_SUCCESS;
}
DRIVER_CALL(cuGraphKernelNodeSetAttribute, 11000, NeedsContext, CUgraphNode,
            CUkernelNodeAttrID, const CUkernelNodeAttrValue *) {
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuGraphInstantiateWithFlags, 11040, NeedsContext,
            CUgraphExec *Result, CUgraph Handle, unsigned long long) {
  auto Made = std::make_shared<Executable>();
  Made->Nodes = find<Graph>(Handle)->Nodes;
  return publish(Result, std::move(Made));
}

DRIVER_CALL(cuGraphExecKernelNodeSetParams, 12000, NeedsContext,
            CUgraphExec Handle, CUgraphNode Node,
            const CUDA_KERNEL_NODE_PARAMS *P) {
  return setNode(Handle, Node, P);
}
DRIVER_CALL(cuGraphExecMemcpyNodeSetParams, 10020, NeedsContext,
            CUgraphExec Handle, CUgraphNode Node, const CUDA_MEMCPY3D *P,
            CUcontext) {
  return P->Height > 1 || P->Depth > 1 ? CUDA_ERROR_INVALID_VALUE
                                       : setNode(Handle, Node, P);
}
DRIVER_CALL(cuGraphExecMemsetNodeSetParams, 10020, NeedsContext,
            CUgraphExec Handle, CUgraphNode Node,
            const CUDA_MEMSET_NODE_PARAMS *P, CUcontext) {
  return setNode(Handle, Node, P);
}
DRIVER_CALL(cuGraphExecHostNodeSetParams, 10020, NeedsContext,
            CUgraphExec Handle, CUgraphNode Node,
            const CUDA_HOST_NODE_PARAMS *P) {
  return setNode(Handle, Node, P);
}

DRIVER_CALL(cuGraphLaunch, 10000, NeedsContext, CUgraphExec Handle,
            CUstream On) {
  return findStream(On)->submit([Nodes = find<Executable>(Handle)->Nodes] {
    for (const Work &Node : Nodes)
      Node();
  });
}

} // namespace fakecuda
