//===- ValueGraph.cpp - Straight code as a graph of values ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Analysis/ValueGraph.h"
#include "llvm/ADT/DenseMap.h"

#include <map>

namespace streamexecutor::ptxcpu {

static bool readsClock(const Instruction &I) {
  bool Reads = false;
  for (const Operand &O : I.Operands)
    O.forEachLeaf([&](const Operand &Leaf) {
      Reads |= Leaf.Source && Leaf.Source->Kind == SpecialRegister::Changing;
    });
  return Reads;
}

ValueGraph::ValueGraph(llvm::ArrayRef<Instruction> Instructions,
                       llvm::ArrayRef<AddressPattern> Patterns,
                       llvm::ArrayRef<unsigned> Wanted) {
  llvm::DenseMap<unsigned, unsigned> Latest;
  for (const Instruction &I : Instructions) {
    Node N = {&I, {}, {}, {}, readsClock(I)};
    for (const unsigned R : I.Uses) {
      const auto [Found, IsNew] = Latest.try_emplace(R, Versions.size());
      if (IsNew)
        Versions.push_back({R});
      N.Uses.push_back(Found->second);
      // Of a store, only the address matters.
      if (const unsigned Maker = Versions[Found->second].Maker;
          Maker != None && (N.Uses.size() == 1 || !I.Defs.empty()))
        N.FollowsLoad |= Nodes[Maker].FollowsLoad || Nodes[Maker].isLoad();
    }
    for (const unsigned R : I.Defs) {
      N.Defs.push_back(Latest[R] = Versions.size());
      Versions.push_back({R, unsigned(Nodes.size())});
    }
    if (!Patterns.empty() && !N.FollowsLoad)
      N.Pattern = Patterns[Nodes.size()];
    Nodes.push_back(std::move(N));
  }
  for (const unsigned R : Wanted)
    Results.push_back(Latest[R]);
  llvm::sort(Results);
  combineLoads();
}

/// Compilers leave it to NVIDIA's assembler to make one load of a thread's
/// neighbouring words. That pays here where the lanes' addresses lie apart.
void ValueGraph::combineLoads() {
  constexpr int64_t VectorBytes = 16;
  std::map<std::pair<unsigned, std::string>,
           std::vector<std::pair<int64_t, unsigned>>>
      OffsetsByBase;
  for (unsigned Index = 0; Index < Nodes.size(); ++Index) {
    const Node &N = Nodes[Index];
    const Instruction &I = *N.Source;
    if (N.Pattern.empty() || !N.isLoad() || I.Operands.size() != 2 ||
        I.Operands[0].Kind != Operand::Register || I.Types[0].getBytes() < 4 ||
        I.Types[0].getBytes() == VectorBytes ||
        llvm::all_of(N.Pattern, [](int64_t At) { return !At; }) ||
        llvm::any_of(N.Pattern, [](int64_t At) { return At % VectorBytes; }))
      continue;
    Instruction Kind = I;
    Kind.Operands = {I.Operands[1].plus(-I.Operands[1].Bits)};
    std::string Key;
    Kind.describe(Key);
    OffsetsByBase[{N.Uses[0], Key}].emplace_back(I.Operands[1].Bits, Index);
  }

  for (auto &Entry : OffsetsByBase) {
    llvm::sort(Entry.second);
    llvm::ArrayRef<std::pair<int64_t, unsigned>> Rest = Entry.second;
    const uint64_t Bytes = Nodes[Rest[0].second].Source->Types[0].getBytes();
    while (!Rest.empty()) {
      size_t Count = 1;
      while (Count < std::min(Rest.size(), VectorBytes / Bytes) &&
             uint64_t(Rest[Count].first) - Rest[0].first == Count * Bytes)
        ++Count;
      Count -= Count == 3;
      if (Count > 1)
        combine(Rest.take_front(Count));
      Rest = Rest.drop_front(Count);
    }
  }
}

/// The earliest of the nodes comes to load for all. Nothing needs the rest.
void ValueGraph::combine(
    llvm::ArrayRef<std::pair<int64_t, unsigned>> Neighbours) {
  const unsigned Earliest =
      std::min_element(Neighbours.begin(), Neighbours.end(),
                       llvm::less_second())
          ->second;
  Instruction &All = Combined.emplace_back(*Nodes[Neighbours[0].second].Source);
  All.Modifiers.push_back(Neighbours.size() == 2 ? Mod::V2 : Mod::V4);
  Operand Places;
  Places.Kind = Operand::Vector;
  llvm::SmallVector<unsigned, 4> Defs;
  for (const auto &Neighbour : Neighbours) {
    const Node &N = Nodes[Neighbour.second];
    // One register may have been loaded twice, so the places get new numbers.
    Places.Parts.push_back(
        Operand::makeRegister(Defs.size(), N.Source->Operands[0].Width));
    Defs.push_back(N.Defs[0]);
    Versions[N.Defs[0]].Maker = Earliest;
  }
  All.Operands[0] = std::move(Places);
  All.findRegisters();
  Nodes[Earliest].Source = &All;
  Nodes[Earliest].Defs = Defs;
}

} // namespace streamexecutor::ptxcpu
