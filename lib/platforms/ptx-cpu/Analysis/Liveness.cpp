//===- Liveness.cpp - Which registers are still needed --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Analysis/Liveness.h"

namespace streamexecutor::ptxcpu {

Liveness::Liveness(const Program &P) : LiveIn(P.Blocks.size()) {
  std::vector<IndexSet> Written(P.Blocks.size());
  // For each register, one more than the last block that was seen to write it.
  std::vector<unsigned> Writer(P.RegisterBits.size());
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
    const Block &B = P.Blocks[Index];
    auto Read = [&](unsigned R) {
      if (Writer[R] != Index + 1)
        LiveIn[Index].set(R);
    };
    for (const Instruction &I : B.Instructions) {
      llvm::for_each(I.Uses, Read);
      for (const unsigned R : I.Defs)
        if (std::exchange(Writer[R], Index + 1) != Index + 1)
          Written[Index].set(R);
    }
    if (B.Condition.Kind == Operand::Register)
      Read(B.Condition.Index);
  }
  for (bool HasChanged = true; std::exchange(HasChanged, false);)
    for (size_t Index = P.Blocks.size(); Index--;)
      for (const unsigned Successor : P.Blocks[Index].Successors)
        HasChanged |= LiveIn[Index] |= LiveIn[Successor] - Written[Index];
}

IndexSet Liveness::getLiveOut(const Block &B) const {
  IndexSet Live;
  for (const unsigned Successor : B.Successors)
    Live |= LiveIn[Successor];
  if (B.Condition.Kind == Operand::Register)
    Live.set(B.Condition.Index);
  return Live;
}

void Liveness::stepBack(const Instruction &I, IndexSet &Live) {
  for (const unsigned R : I.Defs)
    Live.reset(R);
  for (const unsigned R : I.Uses)
    Live.set(R);
}

} // namespace streamexecutor::ptxcpu
