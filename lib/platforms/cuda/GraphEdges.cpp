//===- GraphEdges.cpp - Choosing a graph's edges and kernels --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/GraphEdges.h"

namespace streamexecutor::cuda {

/// Each node with no dependency costs a graph's launch a microsecond of the
/// host's time. Further ones wait for these.
constexpr size_t MaxRoots = 8;

/// A kernel that is slowed by waiting first does so only if all its buffers
/// together are no larger than this. Then the overlap saves more.
constexpr size_t MaxBytesIfSlowed = 1 << 20;

static void addEdges(llvm::MutableArrayRef<GraphNode> Nodes,
                     const SE_Schedule &Work, size_t Begin, size_t End) {
  llvm::SmallVector<uint32_t, MaxRoots> Roots;
  std::optional<uint32_t> LastCondition;
  for (size_t I = Begin; I < End; I += 1 + Nodes[I].getBodyCount()) {
    auto &Edges = Nodes[I].Edges;
    for (uint32_t D = Work.FirstDependency[I]; D < Work.FirstDependency[I + 1];
         ++D)
      Edges.push_back({Work.Dependencies[D], false});
    // Conditional nodes that may run side by side can stop the device for good,
    // as two loops within a loop do on driver 580.
    if (Nodes[I].getIf<SE_Condition>())
      if (const std::optional<uint32_t> Last = std::exchange(LastCondition, I);
          Last && llvm::none_of(Edges, [&](const GraphNode::Edge &Edge) {
            return Edge.From == *Last;
          }))
        Edges.push_back({*Last, false});
    if (Edges.empty()) {
      if (Roots.size() >= MaxRoots)
        Edges.push_back({Roots[Roots.size() - MaxRoots], false});
      Roots.push_back(I);
    }
    addEdges(Nodes, Work, I + 1, I + 1 + Nodes[I].getBodyCount());
  }
}

static bool hasLittleMemory(const SE_Arguments &Arguments) {
  size_t Bytes = 0;
  for (size_t I = 0; I < Arguments.Count; ++I)
    if (Arguments.Types[I] == SE_ARGUMENT_GLOBAL_MEMORY)
      Bytes = llvm::SaturatingAdd(
          Bytes, static_cast<const SE_Memory *>(Arguments.Addresses[I])->Bytes);
  return Bytes && Bytes <= MaxBytesIfSlowed;
}

/// Honours the user's wish for a programmatic launch. The kernel was written
/// for a stream, and so may do whatever is safe beside the launch before it.
static bool connectAsAsked(llvm::MutableArrayRef<GraphNode> Nodes,
                           size_t Index) {
  LaunchNode &Node = *Nodes[Index].getIf<LaunchNode>();
  auto &Edges = Nodes[Index].Edges;
  const Waiting Waits = Node.Chosen->getWaiting();
  if (!hasAttribute(Node.get(), SE_LAUNCH_PROGRAMMATIC) ||
      (Waits != Waiting::Maybe && Waits != Waiting::Always) ||
      Edges.size() != 1 || Edges[0].From != Index - 1 ||
      !Nodes[Index - 1].getIf<LaunchNode>())
    return false;
  // A wait is for the kernel before alone, which may not have waited itself.
  Node.IsLoose =
      Waits == Waiting::Maybe || Nodes[Index - 1].getIf<LaunchNode>()->IsLoose;
  return Edges[0].IsProgrammatic = true;
}

void connect(llvm::MutableArrayRef<GraphNode> Nodes, const SE_Schedule &Work,
             OverlapRule Rule, Variants::MayWaitTy MayWait) {
  addEdges(Nodes, Work, 0, Nodes.size());
  if (!Driver.cuGraphAddDependencies)
    return;

  // A kernel with no kernel beside it is not worth compiling again.
  std::vector<bool> HasNeighbour(Nodes.size());
  for (size_t I = 0; I < Nodes.size(); ++I)
    for (const GraphNode::Edge &Edge : Nodes[I].Edges)
      if (Nodes[I].getIf<LaunchNode>() && Nodes[Edge.From].getIf<LaunchNode>())
        HasNeighbour[I] = HasNeighbour[Edge.From] = true;

  for (size_t I = 0; I < Nodes.size(); ++I) {
    auto *Node = Nodes[I].getIf<LaunchNode>();
    if (!HasNeighbour[I] || connectAsAsked(Nodes, I) ||
        !Rule.suits(Node->get()))
      continue;
    if (Variants *Others = Node->Chosen->getVariants();
        Others && (Work.Flags & SE_SCHEDULE_OVERLAP) &&
        Node->Chosen->getWaiting() != Waiting::Inserted)
      if (const auto [Kernel, IsSlowed] =
              Others->findOverlapping(*Node->Chosen, MayWait);
          Kernel &&
          (!IsSlowed || hasLittleMemory(*Work.Commands[I].Launch->Arguments)))
        Node->Chosen = Kernel;
    if (Node->Chosen->getWaiting() != Waiting::Inserted)
      continue;

    for (GraphNode::Edge &Edge : Nodes[I].Edges)
      if (const auto *Earlier = Nodes[Edge.From].getIf<LaunchNode>())
        Edge.IsProgrammatic =
            !Earlier->IsLoose &&
            (Earlier->Chosen->getWaiting() != Waiting::Inserted ||
             Rule.fitsBeside(Node->get(),
                             Rule.countTriggering(Earlier->get())));
  }
}

} // namespace streamexecutor::cuda
