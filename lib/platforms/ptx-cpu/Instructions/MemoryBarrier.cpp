//===- MemoryBarrier.cpp - Barriers that lie in shared memory -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A thread waits at an mbarrier by polling it, so the scheduler need not know
/// of one. All of a block runs on one thread, which makes each update atomic.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/MemoryBarrier.h"
#include "platforms/ptx-cpu/CodeGen/Native.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "llvm/ADT/bit.h"

#include <cstring>

namespace streamexecutor::ptxcpu {

namespace {

/// An arrival returns the whole of this, from before it. The first field is the
/// least significant.
struct BarrierWord {
  uint64_t Phase : 1;
  uint64_t Pending : 20;
  uint64_t Expected : 20;
  /// Below zero, it wraps.
  uint64_t Transactions : 23;
};

BarrierWord readBarrier(const char *At) {
  BarrierWord Word;
  std::memcpy(&Word, At, sizeof(Word));
  return Word;
}

/// Returns the word from before.
uint64_t updateBarrier(char *At, uint64_t Arrivals, uint64_t Drops,
                       uint64_t Transactions) {
  const BarrierWord Old = readBarrier(At);
  BarrierWord Word = Old;
  Word.Expected -= Drops;
  Word.Pending -= Arrivals;
  Word.Transactions += Transactions;
  if (!Word.Pending && !Word.Transactions)
    Word = {!Word.Phase, Word.Expected, Word.Expected, 0};
  std::memcpy(At, &Word, sizeof(Word));
  return llvm::bit_cast<uint64_t>(Old);
}

/// Binds a step that calls Apply(Warp, Lane, Barrier) for each active lane.
template <typename F>
void bindBarrier(NativeDecoder &D, size_t Index, F Apply) {
  D.ignoreHints();
  D.bind(
      [Apply, At = D.address(D.operand(Index), D.takeSpace())](WarpState &W) {
        W.forEachActive([&](unsigned Lane) {
          if (char *Barrier =
                  W.locate(At, Lane, sizeof(BarrierWord), sizeof(BarrierWord)))
            Apply(W, Lane, Barrier);
        });
      });
}

Row decodeCount(NativeDecoder &D, size_t Index) {
  return D.input(Index < D.countOperands() ? D.operand(Index)
                                           : Operand::makeInteger(1),
                 U32);
}

void decodeInitialize(NativeDecoder &D) {
  bindBarrier(
      D, 0,
      [Count = D.input(D.operand(1), U32)](WarpState &W, unsigned Lane,
                                           char *At) {
        const BarrierWord Word = {0, W.get(Count, Lane), W.get(Count, Lane), 0};
        std::memcpy(At, &Word, sizeof(Word));
      });
}

template <int Sign> void decodeTransactions(NativeDecoder &D) {
  bindBarrier(D, 0,
              [Count = D.input(D.operand(1), U32)](WarpState &W, unsigned Lane,
                                                   char *At) {
                updateBarrier(At, 0, 0, Sign * W.get(Count, Lane));
              });
}

template <bool Drops> void decodeArrival(NativeDecoder &D) {
  D.take(Mod::NoComplete);
  bindBarrier(
      D, 1,
      [State = D.output(D.operand(0), 64), Count = decodeCount(D, 2),
       Expects = D.take(Mod::ExpectTx)](WarpState &W, unsigned Lane, char *At) {
        const uint64_t Given = W.get(Count, Lane),
                       Arrivals = Expects ? 1 : Given;
        W.set(State, Lane,
              updateBarrier(At, Arrivals, Drops ? Arrivals : 0,
                            Expects ? Given : 0));
      });
}

void decodeTest(NativeDecoder &D) {
  D.take(Mod::Parity);
  // A limit of time may follow.
  if (D.countOperands() > 3)
    D.operand(3);
  bindBarrier(D, 1,
              [IsOver = D.output(D.operand(0), 1),
               Phase = D.input(D.operand(2), U32, /*MayBeWider=*/true)](
                  WarpState &W, unsigned Lane, char *At) {
                W.set(IsOver, Lane,
                      (readBarrier(At).Phase ^ W.get(Phase, Lane)) & 1);
              });
}

void decodePendingCount(NativeDecoder &D) {
  D.bind([Count = D.output(D.operand(0), 32),
          State = D.input(D.operand(1), U64)](WarpState &W) {
    W.forEachActive([&](unsigned Lane) {
      W.set(Count, Lane,
            llvm::bit_cast<BarrierWord>(W.get(State, Lane)).Pending);
    });
  });
}

/// The copies are done already. Without .noinc, the arrival is one more than
/// the barrier expects, and changes nothing.
void decodeArrivalOfCopies(NativeDecoder &D) {
  bindBarrier(D, 0,
              [Counts = D.take(Mod::Noinc)](WarpState &, unsigned, char *At) {
                if (Counts)
                  updateBarrier(At, 1, 0, 0);
              });
}

} // namespace

void completeTransactions(const WarpState &, char *Barrier, uint32_t Bytes) {
  updateBarrier(Barrier, 0, 0, -uint64_t{Bytes});
}

llvm::ArrayRef<Opcode> getMemoryBarrierOpcodes() {
  constexpr unsigned NoResult = Opcode::NoResult;
  static constexpr Opcode Table[] = {
      {"mbarrier.init", "b64", NoResult, decodeInitialize},
      {"mbarrier.inval", "b64", NoResult | Opcode::Inert, lowerNothing},
      {"mbarrier.expect_tx", "b64", NoResult, decodeTransactions<1>},
      {"mbarrier.complete_tx", "b64", NoResult, decodeTransactions<-1>},
      {"mbarrier.arrive", "b64", 0, decodeArrival<false>},
      {"mbarrier.arrive_drop", "b64", 0, decodeArrival<true>},
      {"mbarrier.test_wait", "b64", Opcode::Polls, decodeTest},
      {"mbarrier.try_wait", "b64", Opcode::Polls, decodeTest},
      {"mbarrier.pending_count", "b64", 0, decodePendingCount},
      {"cp.async.mbarrier.arrive", "b64", NoResult, decodeArrivalOfCopies},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
