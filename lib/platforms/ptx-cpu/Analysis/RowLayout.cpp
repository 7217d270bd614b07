//===- RowLayout.cpp - Where a warp's registers lie -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Analysis/RowLayout.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::ptxcpu {

namespace {

/// The first and the last position, in the order of blocks, at which a register
/// is needed.
struct Lifetime {
  unsigned First = UINT_MAX, Last = 0;
};

std::vector<Lifetime> findLifetimes(const Program &P, const Liveness &Live) {
  std::vector<Lifetime> Lifetimes(P.RegisterBits.size());
  auto Touch = [&](const auto &Registers, unsigned Position) {
    for (const unsigned R : Registers)
      Lifetimes[R] = {std::min(Lifetimes[R].First, Position),
                      std::max(Lifetimes[R].Last, Position)};
  };
  // Only the first block that a register lives into counts, and the last that
  // it lives out of.
  IndexSet Seen;
  unsigned Position = 0;
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
    Touch(Live.getLiveIn(Index) - Seen, Position++);
    Seen |= Live.getLiveIn(Index);
    for (const Instruction &I : P.Blocks[Index].Instructions) {
      Touch(I.Defs, Position);
      Touch(I.Uses, Position++);
    }
    ++Position;
  }
  Seen.clear();
  for (const Block &B : llvm::reverse(P.Blocks)) {
    const IndexSet Out = Live.getLiveOut(B);
    Touch(Out - Seen, Position - 1);
    Seen |= Out;
    Position -= B.Instructions.size() + 2;
  }
  return Lifetimes;
}

} // namespace

RowLayout::RowLayout(const Program &P, const Liveness &Live)
    : Offsets(P.RegisterBits.size()),
      Bytes(getHistoryOffset(0) + HistoryCount * HistoryBytes) {
  // An instruction's results get their rows before its operands give theirs up.
  std::vector<std::pair<uint64_t, unsigned>> Events;
  const std::vector<Lifetime> Lifetimes = findLifetimes(P, Live);
  for (unsigned R = 0; R < Lifetimes.size(); ++R)
    if (Lifetimes[R].First != UINT_MAX) {
      Events.emplace_back(uint64_t(Lifetimes[R].First) * 2, R);
      Events.emplace_back(uint64_t(Lifetimes[R].Last) * 2 + 1, R);
    }
  llvm::sort(Events);

  llvm::SmallDenseMap<unsigned, std::vector<uint32_t>, 8> FreeByWidth;
  for (const auto &[Time, R] : Events) {
    std::vector<uint32_t> &Free = FreeByWidth[P.RegisterBits[R]];
    if (Time % 2) {
      Free.push_back(Offsets[R]);
      continue;
    }
    if (Free.empty())
      do {
        Free.push_back(Bytes);
        Bytes += getRowBytes(P.RegisterBits[R]);
      } while (Bytes % 64);
    Offsets[R] = Free.back();
    Free.pop_back();
  }
}

} // namespace streamexecutor::ptxcpu
