//===- Graphs.cpp - The fake driver's graphs ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "FakeCUDA/Memory.h"
#include "FakeCUDA/Objects.h"
#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <queue>

namespace fakecuda {

namespace {

/// A copy of a graph and its bodies.
struct Executable : Object {
  /// Nodes in the order in which they run, each named by its source.
  struct Step {
    const Node *Source;
    std::vector<Step> Body;
  };

  /// False if the graph has a cycle.
  bool copy(const Graph &Source) { return copy(Source, Steps); }
  /// What a launch would do now.
  Work bind() const { return bind(Steps); }

  std::map<const Node *, Node> Nodes;
  std::vector<Step> Steps;
  Context *Owner = getCurrentContext();

private:
  bool copy(const Graph &Source, std::vector<Step> &To);
  Work bind(const std::vector<Step> &Order) const;
};

std::vector<CUgraphNodeType> getTypes(const Graph &G) {
  std::vector<CUgraphNodeType> Types;
  for (const Node &N : G.Nodes)
    Types.push_back(N.Type);
  return Types;
}

bool has(const std::vector<CUgraphNodeType> &Types, CUgraphNodeType Wanted) {
  return std::count(Types.begin(), Types.end(), Wanted);
}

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
  N.Type = CU_GRAPH_NODE_TYPE_MEMCPY;
  N.IsStrided = P.Height > 1 || P.Depth > 1;
  return makeGraphCopy(P, *getCurrentContext(), N.Task);
}
CUresult configure(Node &N, const CUDA_MEMSET_NODE_PARAMS &P) {
  N.Type = CU_GRAPH_NODE_TYPE_MEMSET;
  N.Fill = P;
  return makeFill(P, *getCurrentContext(), N.Task);
}
CUresult configure(Node &N, const CUDA_HOST_NODE_PARAMS &P) {
  N.Type = CU_GRAPH_NODE_TYPE_HOST;
  N.Task = makeHostCall(P.fn, P.userData, *getCurrentContext());
  return CUDA_SUCCESS;
}
CUresult configure(Node &N, const Graph &Child) {
  N.Type = CU_GRAPH_NODE_TYPE_GRAPH;
  N.ChildTypes = getTypes(Child);
  Executable Copy;
  if (has(N.ChildTypes, CU_GRAPH_NODE_TYPE_MEM_ALLOC) ||
      has(N.ChildTypes, CU_GRAPH_NODE_TYPE_CONDITIONAL) || !Copy.copy(Child))
    return CUDA_ERROR_NOT_SUPPORTED;
  N.Task = Copy.bind();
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
  if (Old.IsStrided || New.IsStrided || Old.ChildTypes != New.ChildTypes)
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
  Node &Old = find<Executable>(Handle)->Nodes.at(&unwrapNode(InSource));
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

bool Executable::copy(const Graph &Source, std::vector<Step> &To) {
  for (const size_t Position : schedule(Source.Nodes)) {
    const Node &N = Source.Nodes[Position];
    (Nodes[&N] = N).Body = nullptr;
    To.push_back({&N, {}});
    if (N.Body && (has(getTypes(*N.Body), CU_GRAPH_NODE_TYPE_HOST) ||
                   !copy(*N.Body, To.back().Body)))
      return false;
  }
  return To.size() == Source.Nodes.size();
}

Work Executable::bind(const std::vector<Step> &Order) const {
  std::vector<Work> Tasks;
  for (const Step &Each : Order) {
    const Node &N = Nodes.at(Each.Source);
    if (!N.Condition) {
      Tasks.push_back(N.Task);
      continue;
    }
    Tasks.emplace_back([On = Owner, Holds = N.Condition, Repeats = N.Repeats,
                        Body = bind(Each.Body)] {
      for (bool MayRun = true; MayRun && *Holds && !On->getFault();
           MayRun = Repeats)
        Body();
    });
  }
  return [On = Owner, Tasks = std::move(Tasks)] {
    for (const Work &Task : Tasks)
      if (!On->getFault())
        Task();
  };
}

} // namespace

Graph::~Graph() {
  for (const Node &N : Nodes)
    if (N.Body)
      retire<Graph>(N.BodyHandle);
}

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

DRIVER_CALL(cuGraphAddChildGraphNode, 10000, NeedsContext, CUgraphNode *Result,
            CUgraph Handle, const CUgraphNode *Dependencies, size_t Count,
            CUgraph Child) {
  return addNode(Result, Handle, Dependencies, Count, find<Graph>(Child).get());
}

DRIVER_CALL(cuGraphConditionalHandleCreate, 12030, NeedsContext,
            CUgraphConditionalHandle *Result, CUgraph Handle, CUcontext,
            unsigned, unsigned) {
  *Result = reinterpret_cast<uintptr_t>(
      find<Graph>(Handle)
          ->Conditions.emplace_back(std::make_shared<unsigned>())
          .get());
  return CUDA_SUCCESS;
}

/// Whether \p Last, the latest node of \p G, follows every conditional node.
static bool followsAllConditions(const Graph &G, const Node &Last) {
  std::set<size_t> Before = {Last.Position};
  for (const Node &N : llvm::reverse(G.Nodes))
    if (Before.count(N.Position))
      Before.insert(N.Dependencies.begin(), N.Dependencies.end());
    else if (N.Condition)
      return false;
  return true;
}

/// It adds only conditional nodes.
DRIVER_CALL(cuGraphAddNode, 12030, NeedsContext, CUgraphNode *Result,
            CUgraph Handle, const CUgraphNode *Dependencies,
            const CUgraphEdgeData *, size_t Count, CUgraphNodeParams *P) {
  const auto G = find<Graph>(Handle);
  const auto Condition = std::find_if(
      G->Conditions.begin(), G->Conditions.end(), [&](const auto &Each) {
        return reinterpret_cast<uintptr_t>(Each.get()) == P->conditional.handle;
      });
  if (P->type != CU_GRAPH_NODE_TYPE_CONDITIONAL ||
      Condition == G->Conditions.end())
    return CUDA_ERROR_INVALID_VALUE;
  Node &Added = G->add();
  Added.Type = P->type;
  Added.Condition = *Condition;
  Added.Repeats = P->conditional.type == CU_GRAPH_COND_TYPE_WHILE;
  Added.Body = std::make_shared<Graph>();
  for (size_t I = 0; I < Count; ++I)
    Added.Dependencies.insert(unwrapNode(Dependencies[I]).Position);
  if (!followsAllConditions(*G, Added))
    reportViolation("two conditional nodes may run side by side");
  *Result = reinterpret_cast<CUgraphNode>(&Added);
  P->conditional.phGraph_out = &Added.BodyHandle;
  return publish(&Added.BodyHandle, Added.Body);
}

DRIVER_CALL(cuGraphGetNodes, 10000, NeedsContext, CUgraph Handle,
            CUgraphNode *Next, size_t *Count) {
  const auto G = find<Graph>(Handle);
  *Count = G->Nodes.size();
  for (size_t I = 0; Next && I < *Count; ++I)
    Next[I] = reinterpret_cast<CUgraphNode>(&G->Nodes[I]);
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuGraphNodeGetType, 10000, NeedsContext, CUgraphNode Handle,
            CUgraphNodeType *Type) {
  *Type = unwrapNode(Handle).Type;
  return CUDA_SUCCESS;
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
    if (IsProgrammatic)
      noteOverlap(Later.Launch->func);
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
  if (!Made->copy(*find<Graph>(Handle)))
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
DRIVER_CALL(cuGraphExecChildGraphNodeSetParams, 11010, NeedsContext,
            CUgraphExec Handle, CUgraphNode InSource, CUgraph Child) {
  return setNode(Handle, InSource, find<Graph>(Child).get());
}

/// A driver may refuse any update, and this one refuses them all.
DRIVER_CALL(cuGraphExecUpdate, 12000, NeedsContext, CUgraphExec, CUgraph,
            CUgraphExecUpdateResultInfo *) {
  return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}

DRIVER_CALL(cuGraphLaunch, 10000, NeedsContext, CUgraphExec Handle,
            CUstream On) {
  return findStream(On)->submit(find<Executable>(Handle)->bind());
}

} // namespace fakecuda
