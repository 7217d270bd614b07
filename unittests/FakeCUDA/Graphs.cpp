//===- Graphs.cpp - The fake driver's graphs ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "FakeCUDA/Memory.h"
#include "FakeCUDA/Objects.h"

#include <queue>

namespace fakecuda {

namespace {

struct Executable : Object {
  std::deque<Node> Nodes;
  /// The positions of the nodes, in the order in which they run.
  std::vector<size_t> Order;
  Context *Owner = getCurrentContext();
};

Node &unwrapNode(CUgraphNode Handle) {
  return *reinterpret_cast<Node *>(Handle);
}

/// \name Giving a node its parameters, for the first time or again
/// @{
CUresult configure(Node &N, const CUDA_KERNEL_NODE_PARAMS &P) {
  N.Launch = P;
  return makeLaunch(P, N.Attributes, *getCurrentContext(), N.Task);
}
CUresult configure(Node &N, const CUDA_MEMCPY3D &P) {
  N.IsStrided = P.Height > 1 || P.Depth > 1;
  return makeGraphCopy(P, *getCurrentContext(), N.Task);
}
CUresult configure(Node &N, const CUDA_MEMSET_NODE_PARAMS &P) {
  N.Fill = P;
  return makeFill(P, *getCurrentContext(), N.Task);
}
CUresult configure(Node &N, const CUDA_HOST_NODE_PARAMS &P) {
  N.Task = makeHostCall(P.fn, P.userData, *getCurrentContext());
  return CUDA_SUCCESS;
}
/// @}

bool canUpdateFill(const CUDA_MEMSET_NODE_PARAMS &Old,
                   const CUDA_MEMSET_NODE_PARAMS &New) {
  // A pool's memory belongs to a device, and any other to a context.
  const std::optional<Range> From = findOverlap(toAddress(Old.dst)),
                             To = findOverlap(toAddress(New.dst));
  if (From && To &&
      (From->Device != To->Device ||
       (!From->Source && !To->Source && From->OwnerId != To->OwnerId)))
    return false;
  if (Old.height > 1 || New.height > 1)
    return Old.height == New.height && Old.width == New.width &&
           Old.pitch == New.pitch && Old.elementSize == New.elementSize;
  // cuda.h lets a driver refuse work that outgrows the node's resources.
  return !isOld() || New.width * New.elementSize <= Old.width * Old.elementSize;
}

bool canUpdate(const Node &Old, const Node &New) {
  if (Old.IsStrided || New.IsStrided)
    return false;
  return !Old.Fill || canUpdateFill(*Old.Fill, *New.Fill);
}

template <typename T>
CUresult addNode(CUgraphNode *Result, CUgraph Handle,
                 const CUgraphNode *Dependencies, size_t Count,
                 const T *Parameters) {
  const auto G = find<Graph>(Handle);
  Node &Added = G->add();
  if (const CUresult Failure = configure(Added, *Parameters)) {
    G->Nodes.pop_back();
    return Failure;
  }
  for (size_t I = 0; I < Count; ++I)
    Added.Dependencies.insert(unwrapNode(Dependencies[I]).Position);
  *Result = reinterpret_cast<CUgraphNode>(&Added);
  return CUDA_SUCCESS;
}

template <typename T>
CUresult setNode(CUgraphExec Handle, CUgraphNode InSource,
                 const T *Parameters) {
  Node &Old = find<Executable>(Handle)->Nodes.at(unwrapNode(InSource).Position);
  Node New = Old;
  if (const CUresult Failure = configure(New, *Parameters))
    return Failure;
  if (!canUpdate(Old, New))
    return CUDA_ERROR_INVALID_VALUE;
  Old = std::move(New);
  return CUDA_SUCCESS;
}

/// Of the nodes that are ready, the last to be added runs first, so that a
/// missing edge shows. Nodes on a cycle are left out.
std::vector<size_t> schedule(const std::deque<Node> &Nodes) {
  std::vector<std::vector<size_t>> Dependents(Nodes.size());
  std::vector<size_t> Unmet, Order;
  std::priority_queue<size_t> Ready;
  for (const Node &N : Nodes) {
    Unmet.push_back(N.Dependencies.size());
    for (const size_t Earlier : N.Dependencies)
      Dependents[Earlier].push_back(N.Position);
    if (N.Dependencies.empty())
      Ready.push(N.Position);
  }
  while (!Ready.empty()) {
    Order.push_back(Ready.top());
    Ready.pop();
    for (const size_t Later : Dependents[Order.back()])
      if (--Unmet[Later] == 0)
        Ready.push(Later);
  }
  return Order;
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

DRIVER_CALL(cuGraphAddKernelNode, 12000, NeedsContext, CUgraphNode *Result,
            CUgraph Handle, const CUgraphNode *Dependencies, size_t Count,
            const CUDA_KERNEL_NODE_PARAMS *P) {
  return addNode(Result, Handle, Dependencies, Count, P);
}
DRIVER_CALL(cuGraphAddMemcpyNode, 10000, NeedsContext, CUgraphNode *Result,
            CUgraph Handle, const CUgraphNode *Dependencies, size_t Count,
            const CUDA_MEMCPY3D *P, CUcontext) {
  return addNode(Result, Handle, Dependencies, Count, P);
}
DRIVER_CALL(cuGraphAddMemsetNode, 10000, NeedsContext, CUgraphNode *Result,
            CUgraph Handle, const CUgraphNode *Dependencies, size_t Count,
            const CUDA_MEMSET_NODE_PARAMS *P, CUcontext) {
  return addNode(Result, Handle, Dependencies, Count, P);
}
DRIVER_CALL(cuGraphAddHostNode, 10000, NeedsContext, CUgraphNode *Result,
            CUgraph Handle, const CUgraphNode *Dependencies, size_t Count,
            const CUDA_HOST_NODE_PARAMS *P) {
  return addNode(Result, Handle, Dependencies, Count, P);
}

DRIVER_CALL(cuGraphAddDependencies, 12030, NeedsContext, CUgraph,
            const CUgraphNode *From, const CUgraphNode *To,
            const CUgraphEdgeData *Edges, size_t Count) {
  for (size_t I = 0; I < Count; ++I) {
    Node &Earlier = unwrapNode(From[I]), &Later = unwrapNode(To[I]);
    const bool IsProgrammatic =
        Edges && Edges[I].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    if ((IsProgrammatic && !(Earlier.Launch && Later.Launch)) ||
        !Later.Dependencies.insert(Earlier.Position).second)
      return CUDA_ERROR_INVALID_VALUE;
  }
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuGraphKernelNodeSetAttribute, 11000, NeedsContext,
            CUgraphNode Handle, CUkernelNodeAttrID Id,
            const CUkernelNodeAttrValue *Value) {
  Node &N = unwrapNode(Handle);
  if (!N.Launch || Id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
    return CUDA_ERROR_INVALID_VALUE;
  LaunchAttributes Changed = N.Attributes;
  if (const CUresult Failure = Changed.set(Id, *Value))
    return Failure;
  if (const CUresult Failure =
          checkLaunch(*N.Launch, Changed, *getCurrentContext()))
    return Failure;
  N.Attributes = Changed;
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuGraphInstantiateWithFlags, 11040, NeedsContext,
            CUgraphExec *Result, CUgraph Handle, unsigned long long) {
  auto Made = std::make_shared<Executable>();
  Made->Nodes = find<Graph>(Handle)->Nodes;
  Made->Order = schedule(Made->Nodes);
  if (Made->Order.size() != Made->Nodes.size())
    return CUDA_ERROR_INVALID_VALUE;
  return publish(Result, std::move(Made));
}

DRIVER_CALL(cuGraphExecKernelNodeSetParams, 12000, NeedsContext,
            CUgraphExec Handle, CUgraphNode InSource,
            const CUDA_KERNEL_NODE_PARAMS *P) {
  return setNode(Handle, InSource, P);
}
DRIVER_CALL(cuGraphExecMemcpyNodeSetParams, 10020, NeedsContext,
            CUgraphExec Handle, CUgraphNode InSource, const CUDA_MEMCPY3D *P,
            CUcontext) {
  return setNode(Handle, InSource, P);
}
DRIVER_CALL(cuGraphExecMemsetNodeSetParams, 10020, NeedsContext,
            CUgraphExec Handle, CUgraphNode InSource,
            const CUDA_MEMSET_NODE_PARAMS *P, CUcontext) {
  return setNode(Handle, InSource, P);
}
DRIVER_CALL(cuGraphExecHostNodeSetParams, 10020, NeedsContext,
            CUgraphExec Handle, CUgraphNode InSource,
            const CUDA_HOST_NODE_PARAMS *P) {
  return setNode(Handle, InSource, P);
}

DRIVER_CALL(cuGraphLaunch, 10000, NeedsContext, CUgraphExec Handle,
            CUstream On) {
  const auto G = find<Executable>(Handle);
  std::vector<Work> Tasks;
  Tasks.reserve(G->Order.size());
  for (const size_t Position : G->Order)
    Tasks.push_back(G->Nodes[Position].Task);
  return findStream(On)->submit([Owner = G->Owner, Tasks = std::move(Tasks)] {
    for (const Work &Task : Tasks)
      if (!Owner->getFault())
        Task();
  });
}

} // namespace fakecuda
