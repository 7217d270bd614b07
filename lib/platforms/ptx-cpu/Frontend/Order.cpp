//===- Order.cpp - The order in which blocks run --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// This is a weak topological order (Bourdoncle, 1993): the strongly connected
/// components in topological order, each ordered likewise once the edges to its
/// header are cut. It needs no structure in the graph.
///
//===----------------------------------------------------------------------===//

#include "PTX/Body.h"
#include "platforms/ptx-cpu/Frontend/Flattener.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"

namespace streamexecutor::ptxcpu {
namespace {

struct OrderNode {
  unsigned Index;
  llvm::SmallVector<OrderNode *, 2> Successors;
};

} // namespace
} // namespace streamexecutor::ptxcpu

// NOLINTBEGIN(readability-identifier-naming)
template <> struct llvm::GraphTraits<streamexecutor::ptxcpu::OrderNode *> {
  using NodeRef = streamexecutor::ptxcpu::OrderNode *;
  using ChildIteratorType = NodeRef *;
  static NodeRef getEntryNode(NodeRef N) { return N; }
  static ChildIteratorType child_begin(NodeRef N) {
    return N->Successors.begin();
  }
  static ChildIteratorType child_end(NodeRef N) { return N->Successors.end(); }
};
// NOLINTEND(readability-identifier-naming)

namespace streamexecutor::ptxcpu {

namespace {

class BlockSorter {
public:
  explicit BlockSorter(Program &P) : P(P), IsRead(P.RegisterBits.size()) {
    for (const Block &B : P.Blocks) {
      if (B.Condition.Kind == Operand::Register)
        IsRead[B.Condition.Index] = true;
      for (const Instruction &I : B.Instructions)
        for (const unsigned R : I.Uses)
          IsRead[R] = true;
    }
  }

  /// Orders what can be reached from the first of \p Members without leaving
  /// them.
  bool sort(llvm::ArrayRef<unsigned> Members, unsigned Depth) {
    if (Depth > ptx::MaxNesting)
      return false;
    std::vector<OrderNode> Nodes(Members.size());
    llvm::DenseMap<unsigned, OrderNode *> NodeOf;
    for (size_t I = 0; I < Members.size(); ++I)
      (NodeOf[Members[I]] = &Nodes[I])->Index = Members[I];
    // What is visited last comes first. With a branch's target first, the cases
    // of a long switch do not pile up while its tests go on.
    for (OrderNode &N : Nodes)
      for (const unsigned Successor :
           llvm::reverse(P.Blocks[N.Index].Successors))
        if (OrderNode *Inside = NodeOf.lookup(Successor))
          N.Successors.push_back(Inside);

    std::vector<std::pair<std::vector<unsigned>, bool>> Components;
    for (auto Component = llvm::scc_begin(Nodes.data()); !Component.isAtEnd();
         ++Component) {
      Components.push_back({{}, Component.hasCycle()});
      for (const OrderNode *N : llvm::reverse(*Component))
        Components.back().first.push_back(N->Index);
    }
    for (const auto &[Component, IsLoop] : llvm::reverse(Components))
      if (!IsLoop)
        Order.push_back(Component[0]);
      else if (!sortLoop(Component, Depth + 1))
        return false;
    return true;
  }

  std::vector<unsigned> Order;
  /// A routine cannot, and has no loop that needs to.
  bool CanPause = true;

private:
  bool polls(const Instruction &I) const {
    if (!I.Defs.empty() &&
        llvm::none_of(I.Defs, [&](unsigned R) { return IsRead[R]; }))
      return false;
    return (I.Meaning->Flags & Opcode::Polls) ||
           ((I.Meaning->Flags & Opcode::Loads) && I.isStrong());
  }

  bool sortLoop(llvm::ArrayRef<unsigned> Members, unsigned Depth) {
    const unsigned Header = Members[0], Latch = P.Blocks.size();
    P.Blocks.emplace_back().Successors = {Header};
    for (const unsigned Index : Members) {
      Block &B = P.Blocks[Index];
      std::replace(B.Successors.begin(), B.Successors.end(), Header, Latch);
      if (CanPause && llvm::any_of(B.Instructions, [&](const Instruction &I) {
            return polls(I);
          }))
        P.Blocks[Latch].Stop = Pause::Yield;
    }
    const bool IsSorted = sort(Members, Depth);
    Order.push_back(Latch);
    return IsSorted;
  }

  Program &P;
  std::vector<bool> IsRead;
};

} // namespace

Error orderBlocks(Program &P) {
  BlockSorter Sorter(P);
  for (unsigned &Entry : P.Entries) {
    llvm::SetVector<unsigned> Reached;
    Reached.insert(std::exchange(Entry, Sorter.Order.size()));
    for (size_t I = 0; I < Reached.size(); ++I)
      for (const unsigned Successor : P.Blocks[Reached[I]].Successors)
        Reached.insert(Successor);
    if (!Sorter.sort(Reached.getArrayRef(), 0))
      return make_error(ErrorKind::CompileFailure,
                        "loops nest deeper than the limit of " +
                            Twine(ptx::MaxNesting));
    Sorter.CanPause = false;
  }

  std::vector<unsigned> Position(P.Blocks.size());
  std::vector<Block> Sorted;
  for (const unsigned Index : Sorter.Order) {
    Position[Index] = Sorted.size();
    Sorted.push_back(std::move(P.Blocks[Index]));
  }
  for (Block &B : Sorted) {
    for (unsigned &Successor : B.Successors)
      Successor = Position[Successor];
    if (B.Successors.size() == 2 && B.Successors[0] == B.Successors[1])
      B.Successors.pop_back();
  }
  P.Blocks = std::move(Sorted);
  return Error::success();
}

} // namespace streamexecutor::ptxcpu
