//===- GraphInstance.cpp - One way to run a graph's nodes -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/GraphInstance.h"
#include "platforms/cuda/AttributeList.h"
#include "platforms/cuda/Transfers.h"
#include "llvm/ADT/BitVector.h"

namespace streamexecutor::cuda {

template <typename F> Error GraphInstance::describeLaunch(size_t Index, F Use) {
  const LaunchNode &Node = *Nodes[Index].getIf<LaunchNode>();
  const SE_Launch &Launch = Node.get();
  Place &Where = Places[Index];
  Function &Kernel = Where.TableOffset ? *Node.Tabled->Kernel : *Node.Chosen;
  if (Error E = Kernel.prepare(Launch))
    return E;
  CUdeviceptr Table =
      Where.TableOffset ? Arguments->getAddress(*Where.TableOffset) : 0;
  void *OfTabled[] = {&Table};
  if (Error E = Use(CUDA_KERNEL_NODE_PARAMS{
          Kernel.get(), Launch.Grid[0], Launch.Grid[1], Launch.Grid[2],
          Launch.Block[0], Launch.Block[1], Launch.Block[2],
          static_cast<unsigned>(Launch.Arguments->SharedBytes),
          Table ? OfTabled : const_cast<void **>(Launch.Arguments->Parameters),
          nullptr, nullptr, nullptr}))
    return E;
  Where.ShapeRevision = Node.ShapeRevision;
  return Error::success();
}

template <typename F> Error GraphInstance::describeTest(size_t Index, F Use) {
  void *Flag = Nodes[Index].getIf<SE_Condition>()->Flag.Handle;
  void *Parameters[] = {&Places[Index].Condition, &Flag};
  return Use(CUDA_KERNEL_NODE_PARAMS{SetCondition, 1, 1, 1, 1, 1, 1, 0,
                                     Parameters, nullptr, nullptr, nullptr});
}

Error GraphInstance::addKernel(CUgraph To, CUgraphNode &Added,
                               const LinkList &Links,
                               const CUDA_KERNEL_NODE_PARAMS &Kernel) {
  llvm::SmallVector<CUgraphNode, 4> Ordinary;
  for (const Link &Each : Links)
    if (!Each.IsProgrammatic)
      Ordinary.push_back(Each.From);
  if (Error E = Driver.cuGraphAddKernelNode(&Added, To, Ordinary.data(),
                                            Ordinary.size(), &Kernel))
    return E;
  CUgraphEdgeData Edge = {};
  Edge.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
  Edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  for (const Link &Each : Links)
    if (Each.IsProgrammatic)
      if (Error E =
              Driver.cuGraphAddDependencies(To, &Each.From, &Added, &Edge, 1))
        return E;
  return Error::success();
}

Error GraphInstance::addLaunch(CUgraph To, size_t Index,
                               const LinkList &Links) {
  CUgraphNode &Added = Places[Index].Handle;
  if (Error E = describeLaunch(Index, [&](const auto &Kernel) {
        return addKernel(To, Added, Links, Kernel);
      }))
    return E;
  const SE_Launch &Launch = Nodes[Index].getIf<LaunchNode>()->get();
  if (hasAttribute(Launch, SE_LAUNCH_PRIORITY))
    Stages.back().Flags |= CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
  for (const CUlaunchAttribute &A : AttributeList(Launch.Attributes))
    if (Error E = Driver.cuGraphKernelNodeSetAttribute(Added, A.id, &A.value))
      return E;
  return Error::success();
}

Error GraphInstance::addCondition(CUgraph To, size_t Index,
                                  const LinkList &Links) {
  const SE_Condition &Condition = *Nodes[Index].getIf<SE_Condition>();
  Place &Where = Places[Index];
  auto AddTest = [&](CUgraph In, CUgraphNode &Added, const LinkList &After) {
    return describeTest(Index, [&](const auto &Kernel) {
      return addKernel(In, Added, After, Kernel);
    });
  };
  if (Error E = Driver.cuGraphConditionalHandleCreate(&Where.Condition, To,
                                                      Context, 0U, 0U))
    return E;
  if (Error E = AddTest(To, Where.Tests[0], Links))
    return E;

  CUgraphNodeParams Parameters = {};
  Parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  Parameters.conditional = {Where.Condition,
                            Condition.Repeats ? CU_GRAPH_COND_TYPE_WHILE
                                              : CU_GRAPH_COND_TYPE_IF,
                            1, nullptr, Context};
  if (Error E = Driver.cuGraphAddNode(&Where.Handle, To, Where.Tests, nullptr,
                                      1, &Parameters))
    return E;
  CUgraph Body = Parameters.conditional.phGraph_out[0];
  const size_t Begin = Index + 1, End = Begin + Condition.BodyCount;
  if (Error E = addBody(Body, Begin, End, nullptr); E || !Condition.Repeats)
    return E;

  // The next test follows the nodes that no other does.
  llvm::BitVector IsFollowed(Condition.BodyCount);
  for (size_t I = Begin; I < End; I += 1 + Nodes[I].getBodyCount())
    for (const GraphNode::Edge &Edge : Nodes[I].Edges)
      IsFollowed.set(Edge.From - Begin);
  LinkList Last;
  for (size_t I = Begin; I < End; I += 1 + Nodes[I].getBodyCount()) {
    const auto *Launch = Nodes[I].getIf<LaunchNode>();
    if (!IsFollowed[I - Begin])
      Last.push_back(
          {Places[I].Handle,
           Launch && Launch->Chosen->getWaiting() == Waiting::Inserted});
  }
  return AddTest(Body, Where.Tests[1], Last);
}

Error GraphInstance::addNode(CUgraph To, size_t Index, const LinkList &Links) {
  const GraphNode &Node = Nodes[Index];
  if (Node.getIf<LaunchNode>())
    return addLaunch(To, Index, Links);
  if (Node.getIf<SE_Condition>())
    return addCondition(To, Index, Links);

  llvm::SmallVector<CUgraphNode, 4> After;
  for (const Link &Each : Links)
    After.push_back(Each.From);
  auto Add = [&](const auto &Entry, auto... Parameters) {
    return Entry(&Places[Index].Handle, To, After.data(), After.size(),
                 Parameters...);
  };
  if (const auto *Fill = Node.getIf<CUDA_MEMSET_NODE_PARAMS>())
    return Add(Driver.cuGraphAddMemsetNode, Fill, Context);
  if (const auto *Call = Node.getIf<CUDA_HOST_NODE_PARAMS>())
    return Add(Driver.cuGraphAddHostNode, Call);
  if (const auto *Captured = Node.getIf<CaptureNode>())
    return Add(Driver.cuGraphAddChildGraphNode, Captured->Work->get());
  const CUDA_MEMCPY3D Box = translateCopy(*Node.getIf<SE_Copy>());
  return Add(Driver.cuGraphAddMemcpyNode, &Box, Context);
}

Error GraphInstance::addBody(CUgraph To, size_t Begin, size_t End,
                             CUgraphNode Root) {
  for (size_t I = Begin; I < End; I += 1 + Nodes[I].getBodyCount()) {
    Places[I].Stage = Stages.size() - 1;
    LinkList Links;
    for (const GraphNode::Edge &Edge : Nodes[I].Edges)
      if (Edge.From >= Begin)
        Links.push_back({Places[Edge.From].Handle, Edge.IsProgrammatic});
    if (Links.empty() && Root)
      Links.push_back({Root, false});
    if (Error E = addNode(To, I, Links))
      return E;
  }
  return Error::success();
}

Error GraphInstance::buildStage(Stage &Built, bool HasStores) {
  if (Error E = Built.Source.create(Driver.cuGraphCreate, 0U))
    return E;
  Expected<CUgraphNode> Root =
      HasStores ? Arguments->addStores(Built.Source.get()) : CUgraphNode();
  if (!Root)
    return Root.takeError();
  if (Error E = addBody(Built.Source.get(), Built.Begin, Built.End, *Root))
    return E;
  return Built.Executable.create(Driver.cuGraphInstantiateWithFlags,
                                 Built.Source.get(), Built.Flags);
}

Error GraphInstance::build(llvm::ArrayRef<size_t> Cuts) {
  for (size_t I = 0; Arguments && I < Nodes.size(); ++I)
    if (const auto *Launch = Nodes[I].getIf<LaunchNode>();
        Launch && Launch->Tabled && Launch->Tabled->Kernel)
      Places[I].TableOffset = Arguments->add(*Launch);

  auto StandsAlone = [&](size_t Index) {
    const auto *Captured = Nodes[Index].getIf<CaptureNode>();
    return Captured && Captured->StandsAlone;
  };
  bool NeedsStores = Arguments.has_value();
  for (size_t Next = 0; Next < Nodes.size();) {
    Stage &Built = Stages.emplace_back();
    Built.Begin = Next;
    Cuts = Cuts.drop_while([&](size_t Cut) { return Cut <= Next; });
    const size_t Limit = Cuts.empty() ? Nodes.size() : Cuts.front();
    while (Next < Limit && !StandsAlone(Next))
      Next += 1 + Nodes[Next].getBodyCount();
    if (Next == Built.Begin) {
      Places[Next++].Stage = Stages.size() - 1;
      continue;
    }
    Built.End = Next;
    if (NeedsStores)
      StageOfStores = Stages.size() - 1;
    if (Error E = buildStage(Built, std::exchange(NeedsStores, false)))
      return E;
  }
  return Error::success();
}

Error GraphInstance::update(size_t Index) {
  const GraphNode &Node = Nodes[Index];
  const Place &Where = Places[Index];
  CUgraphExec In = Stages[Where.Stage].Executable.get();
  auto Set = [&](const auto &Entry, auto... Parameters) {
    return Entry(In, Where.Handle, Parameters...);
  };
  if (const auto *Fill = Node.getIf<CUDA_MEMSET_NODE_PARAMS>())
    return Set(Driver.cuGraphExecMemsetNodeSetParams, Fill, Context);
  if (const auto *Call = Node.getIf<CUDA_HOST_NODE_PARAMS>())
    return Set(Driver.cuGraphExecHostNodeSetParams, Call);
  if (const auto *Copy = Node.getIf<SE_Copy>()) {
    const CUDA_MEMCPY3D Box = translateCopy(*Copy);
    return Set(Driver.cuGraphExecMemcpyNodeSetParams, &Box, Context);
  }
  if (const auto *Captured = Node.getIf<CaptureNode>())
    return In ? Set(Driver.cuGraphExecChildGraphNodeSetParams,
                    Captured->Work->get())
              : Error::success();
  for (CUgraphNode Test : Where.Tests)
    if (Test)
      if (Error E = describeTest(Index, [&](const auto &Kernel) {
            return Driver.cuGraphExecKernelNodeSetParams(In, Test, &Kernel);
          }))
        return E;
  return Error::success();
}

Error GraphInstance::flush(Stage &Patched) {
  // After a failure, what is left stays stale.
  for (; !Patched.Stale.empty(); Patched.Stale.pop_back()) {
    const size_t Index = Patched.Stale.back();
    const LaunchNode &Node = *Nodes[Index].getIf<LaunchNode>();
    Place &Where = Places[Index];
    if (Where.TableOffset)
      Arguments->write(Node, *Where.TableOffset);
    if (!Where.TableOffset || Where.ShapeRevision != Node.ShapeRevision)
      if (Error E = describeLaunch(Index, [&](const auto &Kernel) {
            return Driver.cuGraphExecKernelNodeSetParams(
                Patched.Executable.get(), Where.Handle, &Kernel);
          }))
        return E;
    Where.IsStale = false;
  }
  return Error::success();
}

Error GraphInstance::launch(CUstream On) {
  // The table is stored whole, before any of the stages that read it.
  if (Arguments) {
    for (Stage &Each : Stages)
      if (Error E = flush(Each))
        return E;
    if (Error E = Arguments->flush(Stages[StageOfStores].Executable.get()))
      return E;
  }
  for (Stage &Each : Stages) {
    if (Error E = flush(Each))
      return E;
    if (Error E =
            Each.Executable
                ? Driver.cuGraphLaunch(Each.Executable.get(), On)
                : Nodes[Each.Begin].getIf<CaptureNode>()->Work->launch(On))
      return E;
  }
  return Error::success();
}

Expected<CUgraphExec> GraphInstance::lend() {
  if (Stages.size() != 1 || !Stages[0].Executable)
    return unsupported("the replay is not one graph, since a native call in it "
                       "allocates memory or has a conditional node");
  if (Error E = flush(Stages[0]))
    return E;
  return Stages[0].Executable.get();
}

} // namespace streamexecutor::cuda
