//===- Interpreter.cpp - Takes warps through a kernel's blocks ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/Interpreter.h"

#include "platforms/ptx-cpu/Checker/ClusterChecker.h"
#include "llvm/Support/MemAlloc.h"

#include <cstring>
#include <random>

namespace streamexecutor::ptxcpu {

Interpreter::Interpreter(const Program &P, Settings Options)
    : P(P), Wanted(Options.Wanted), Steps(P, Options),
      Endings(P.Blocks.size()) {
  Layout.SavedBytesPerWarp = Steps.getRows().getBytes();
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index) {
    const Block &B = P.Blocks[Index];
    Ending &End = Endings[Index];
    llvm::copy(B.Successors, End.Successors);
    End.Stop = B.Stop;
    End.HasSteps = !B.Instructions.empty();
    if (B.Stop != Pause::None) {
      Layout.Pauses.emplace_back(Index, B.Stop);
      End.Point = Layout.Pauses.size();
    }
    const Operand &O = B.Condition;
    End.Condition = {nullptr,
                     O.Kind == Operand::Register
                         ? Steps.getRows().getOffset(O.Index)
                         : uint32_t(O.Bits),
                     O.Width, O.IsNegated};
  }
}

/// Picks runs of blocks at random intervals, which no loop can keep step with.
class Interpreter::Sampler {
public:
  static constexpr uint32_t MeanInterval = 1024;

  static Sampler &getForThread() {
    static thread_local Sampler Own;
    return Own;
  }

  bool picksNext() {
    if (LLVM_LIKELY(--Left))
      return false;
    Left = 1 + Random() % (2 * MeanInterval - 1);
    return true;
  }

private:
  uint32_t Left = MeanInterval;
  std::minstd_rand Random;
};

/// Runs some of a warp's lanes until all have paused or ended. Of the blocks
/// that they are at, the earliest runs next.
class Interpreter::Walk {
public:
  Walk(Interpreter &Owner, WarpState &W, Sampler &Samples, bool IsRoutine)
      : Owner(Owner), W(W), Samples(Samples), IsRoutine(IsRoutine),
        Pollers(W.Mask) {}

  bool runFrom(unsigned Index) {
    for (const Ending *const Endings = Owner.Endings.data();;) {
      const Ending &End = Endings[Index];
      if (LLVM_UNLIKELY(W.Undefined) ? !runChecked(Index, End.HasSteps)
                                     : End.HasSteps && !runSteps(Index))
        return false;
      W.Guests = 0;

      unsigned Next = End.Successors[0];
      if (Next <= Index && W.Block->IsLost->load(std::memory_order_relaxed))
        return false;
      if (End.Successors[1] != Ending::None) {
        Next = branch(End);
      } else if (End.Stop != Pause::None && mustPause(End)) {
        pause(Index);
        Next = Ending::None;
      } else if (Next == Ending::None && !IsRoutine) {
        W.Block->Live[W.Warp] &= ~W.Mask;
      }

      if (!Parked.empty() && Parked.back().Index <= Next) {
        if (Next != Ending::None)
          park(Next, W.Mask);
        Next = Parked.back().Index;
        W.Mask = Parked.pop_back_val().Mask;
      }
      if ((Index = Next) == Ending::None)
        return true;
    }
  }

private:
  bool runSteps(unsigned Index) {
    StepTable &Steps = Owner.Steps;
    if (LLVM_LIKELY(Owner.Wanted == Tier::Automatic))
      return Samples.picksNext()
                 ? Steps.runSample(Index, W, Sampler::MeanInterval)
                 : Steps.run(Index, W);
    return Owner.Wanted == Tier::Strips && !Steps.isHot(Index, W)
               ? Steps.runSample(Index, W, StepTable::HotRuns)
               : Steps.run(Index, W);
  }

  bool runChecked(unsigned Index, bool HasSteps) {
    auto &Checker = static_cast<ClusterChecker &>(*W.Block->Checker);
    if (Checker.mustStop(W))
      return false;
    if (!Checker.enter(W, Index) && (!HasSteps || runSteps(Index)))
      return true;
    return !W.Block->HasFailed &&
           Checker.runTracking(W, Index, Owner.Steps.getSingles(Index));
  }

  /// Returns where the lanes that stay active go.
  unsigned branch(const Ending &End) {
    const uint32_t Taken = W.test(End.Condition) & W.Mask;
    if (!Taken || Taken == W.Mask)
      return End.Successors[!Taken];
    const bool IsTakenFirst = End.Successors[0] < End.Successors[1];
    const uint32_t First = IsTakenFirst ? Taken : W.Mask & ~Taken;
    park(End.Successors[IsTakenFirst], W.Mask & ~First);
    W.Mask = First;
    return End.Successors[!IsTakenFirst];
  }

  void park(unsigned Index, uint32_t Mask) {
    auto *After = Parked.end();
    while (After != Parked.begin() && After[-1].Index < Index)
      --After;
    if (After != Parked.begin() && After[-1].Index == Index)
      After[-1].Mask |= Mask;
    else
      Parked.insert(After, {Index, Mask});
  }

  bool mustPause(const Ending &End) {
    if (End.Stop != Pause::Yield && End.Stop != Pause::Converge)
      return true;
    if (End.Stop == Pause::Yield)
      return ++Rounds % RoundsBetweenLooks == 0 &&
             (std::exchange(Pollers, W.Mask) == W.Mask ||
              Rounds % MaxRoundsOfPolling == 0);
    const uint32_t Missing = W.Block->Live[W.Warp] & ~W.Mask;
    if (!Missing || !End.Condition.Bits)
      return Missing & End.Condition.Offset;
    uint32_t Members = 0;
    W.forEachActive(
        [&](unsigned Lane) { Members |= W.get(End.Condition, Lane); });
    return Missing & Members;
  }

  void pause(unsigned Index) {
    const Ending &End = Owner.Endings[Index];
    if (End.Stop == Pause::Converge)
      Owner.Steps.runOffer(Index, W);
    W.Block->Waiting[End.Point * W.Block->WarpCount + W.Warp] |= W.Mask;
    W.Block->HasWaiters[End.Point] = true;
  }

  struct ParkedLanes {
    unsigned Index;
    uint32_t Mask;
  };

  Interpreter &Owner;
  WarpState &W;
  Sampler &Samples;
  const bool IsRoutine;
  /// The earliest block comes last.
  llvm::SmallVector<ParkedLanes, WarpSize> Parked;
  /// Of polling loops, and the lanes that were in one at the last look.
  uint32_t Rounds = 0, Pollers;
};

void Interpreter::clearUnsetRegisters(const WarpState &W,
                                      unsigned Entry) const {
  for (const unsigned R : Steps.getLiveness().getLiveIn(Entry))
    std::memset(W.Rows + Steps.getRows().getOffset(R), 0,
                RowLayout::getRowBytes(P.RegisterBits[R]));
}

bool Interpreter::resume(BlockState *Block, uint32_t Point,
                         const uint32_t *Masks) {
  Interpreter &Self = *Block->Steps;
  Sampler &Samples = Sampler::getForThread();
  const Ending *From =
      Point ? &Self.Endings[Self.Layout.Pauses[Point - 1].first] : nullptr;
  for (uint32_t Warp = 0; Warp < Block->WarpCount; ++Warp) {
    if (!Masks[Warp])
      continue;
    WarpState W = {};
    W.Block = Block;
    W.Rows = Block->Saved + Warp * Self.Layout.SavedBytesPerWarp;
    W.Warp = Warp;
    W.Mask = Masks[Warp];
    if (Block->Checker)
      W.Undefined =
          &static_cast<ClusterChecker *>(Block->Checker)->getUndefined(W);
    if (!From)
      Self.clearUnsetRegisters(W, 0);
    else if (From->Stop == Pause::Converge)
      W.Guests = Block->Admitted[Warp] & ~W.Mask;
    if (!Walk(Self, W, Samples, /*IsRoutine=*/false)
             .runFrom(From ? From->Successors[0] : 0))
      return false;
  }
  return true;
}

void Interpreter::callRoutine(const WarpState &Caller, unsigned Entry,
                              uint64_t Frame) {
  const size_t Bytes = Layout.SavedBytesPerWarp;
  WarpState W = Caller;
  W.Rows = static_cast<char *>(llvm::allocate_buffer(Bytes, 64));
  W.CallerFrame = Frame;
  UndefinedValues Undefined;
  W.Undefined = Caller.Undefined ? &Undefined : nullptr;
  clearUnsetRegisters(W, P.Entries[Entry]);
  if (*W.Block->IsLost ||
      !Walk(*this, W, Sampler::getForThread(), /*IsRoutine=*/true)
           .runFrom(P.Entries[Entry]))
    W.Block->HasFailed = true;
  llvm::deallocate_buffer(W.Rows, Bytes, 64);
}

} // namespace streamexecutor::ptxcpu
