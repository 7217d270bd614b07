//===- Waits.cpp - Loops that wait for a barrier's phase ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A thread waits for an mbarrier in a loop of the program's own. If that loop
/// can only repeat itself until some phase changes, the thread may sleep, and a
/// cluster in which all sleep is deadlocked. A loop that counts its tries,
/// reads a clock or polls memory too may end by itself, so it has to keep
/// running.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Frontend/Flattener.h"
#include "llvm/ADT/SparseBitVector.h"

#include <utility>
#include <vector>

namespace streamexecutor::ptxcpu {

namespace {

/// A loop's blocks, from its header to its latch.
class WaitingLoop {
public:
  WaitingLoop(const Program &P, unsigned Header, unsigned Latch)
      : Header(Header),
        Body(llvm::ArrayRef<Block>(P.Blocks).slice(Header, Latch - Header)) {}

  /// Whether a thread that has been round once goes round again, and to no
  /// effect that another could see, for as long as no phase changes.
  bool repeatsItself() {
    return llvm::all_of(Body, isQuiet) && findDeciders() && !carriesDecider();
  }

private:
  static bool isQuiet(const Block &B) {
    return B.Stop == Pause::None &&
           llvm::all_of(B.Instructions, [](const Instruction &I) {
             return I.Meaning->is(Opcode::Pure | Opcode::Loads | Opcode::Inert |
                                  Opcode::TestsPhase);
           });
  }

  /// Whether only its registers and the phases can change its results.
  static bool isSteady(const Instruction &I) {
    bool ReadsClock = false;
    for (const Operand &O : I.Operands)
      O.forEachLeaf([&](const Operand &Leaf) {
        ReadsClock |=
            Leaf.Source && Leaf.Source->Kind == SpecialRegister::Changing;
      });
    return !ReadsClock && !I.Meaning->is(Opcode::Loads);
  }

  bool decides(const Instruction &I) const {
    return llvm::any_of(I.Defs, [&](unsigned R) { return Deciders.test(R); });
  }

  /// Returns false if a decider is not steady.
  bool findDeciders() {
    for (const Block &B : Body)
      if (B.Successors.size() == 2)
        Deciders.set(B.Condition.Index);
    for (bool HasChanged = true; std::exchange(HasChanged, false);)
      for (const Block &B : llvm::reverse(Body))
        for (const Instruction &I : llvm::reverse(B.Instructions)) {
          if (!decides(I))
            continue;
          if (!isSteady(I))
            return false;
          for (const unsigned R : I.Uses)
            HasChanged |= Deciders.test_and_set(R);
          for (const unsigned R : I.Defs)
            Written.set(R);
        }
    return true;
  }

  /// Whether a round may read a decider that an earlier one wrote, or has a
  /// loop within it.
  bool carriesDecider() const {
    // For each block, the registers that this round may not have written yet.
    std::vector<llvm::SparseBitVector<>> Stale(Body.size());
    Stale[0] = Written;
    for (unsigned Index = 0; Index < Body.size(); ++Index) {
      const Block &B = Body[Index];
      llvm::SparseBitVector<> &Here = Stale[Index];
      for (const Instruction &I : B.Instructions) {
        if (decides(I) &&
            llvm::any_of(I.Uses, [&](unsigned R) { return Here.test(R); }))
          return true;
        for (const unsigned R : I.Defs)
          Here.reset(R);
      }
      if (B.Successors.size() == 2 && Here.test(B.Condition.Index))
        return true;
      for (const unsigned Successor : B.Successors) {
        if (Successor >= Header && Successor <= Header + Index)
          return true;
        if (Successor - Header < Body.size())
          Stale[Successor - Header] |= Here;
      }
    }
    return false;
  }

  const unsigned Header;
  /// It leaves out the latch, which is empty.
  const llvm::ArrayRef<Block> Body;
  /// The registers that its branches depend on, and those of them that it
  /// writes.
  llvm::SparseBitVector<> Deciders, Written;
};

} // namespace

/// The earliest and the latest block that goes to a block.
using SourceRange = std::pair<unsigned, unsigned>;

static std::vector<SourceRange> findSources(const Program &P) {
  std::vector<SourceRange> Sources(P.Blocks.size(), {UINT_MAX, 0});
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index)
    for (const unsigned Successor : P.Blocks[Index].Successors)
      Sources[Successor] = {std::min(Sources[Successor].first, Index), Index};
  return Sources;
}

/// Whether a thread may come to the latch without having passed the header.
static bool hasSideEntry(llvm::ArrayRef<SourceRange> Sources, unsigned Header,
                         unsigned Latch) {
  return llvm::any_of(Sources.slice(Header + 1, Latch - Header),
                      [&](SourceRange From) {
                        return From.first < Header || From.second > Latch;
                      });
}

void markWaitingLoops(Program &P) {
  const std::vector<SourceRange> Sources = findSources(P);
  // The tests that no loop has claimed yet, each with its block. An inner
  // loop's latch comes first.
  std::vector<std::pair<unsigned, llvm::StringRef>> Tests;
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
    Block &B = P.Blocks[Index];
    for (const Instruction &I : B.Instructions)
      if (I.Meaning->is(Opcode::TestsPhase))
        Tests.emplace_back(Index, P.Spellings[I.Origin]);
    if (B.Stop != Pause::Yield || Tests.empty() ||
        Tests.back().first < B.Successors[0])
      continue;
    const unsigned Header = B.Successors[0];
    for (; !Tests.empty() && Tests.back().first >= Header; Tests.pop_back())
      B.Text = Tests.back().second;
    B.Stop = WaitingLoop(P, Header, Index).repeatsItself() &&
                     !hasSideEntry(Sources, Header, Index)
                 ? Pause::Sleep
                 : Pause::Retry;
  }
}

} // namespace streamexecutor::ptxcpu
