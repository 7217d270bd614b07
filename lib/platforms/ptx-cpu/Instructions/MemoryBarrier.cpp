//===- MemoryBarrier.cpp - Barriers that lie in shared memory -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A thread waits at an mbarrier by polling it, so the scheduler need only know
/// when a phase changes. All of a cluster runs on one thread, which makes each
/// update atomic.
///
/// A barrier's state is kept apart from shared memory, since MLIR's code for
/// Hopper copies tensors over barriers that are in use. The checked mode stores
/// it there too, and so finds such overlaps.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/MemoryBarrier.h"
#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "platforms/ptx-cpu/CodeGen/Native.h"
#include "platforms/ptx-cpu/Instructions/Access.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "llvm/ADT/bit.h"

#include <cstring>
#include <utility>

namespace streamexecutor::ptxcpu {

namespace {

/// An arrival returns the whole of this, from before it. The first field is the
/// least significant.
struct BarrierWord {
  uint64_t Phase : 1;
  uint64_t Pending : 20;
  uint64_t Expected : 20;
  /// Below zero, it wraps.
  uint64_t Transactions : 22;
  uint64_t IsInitialized : 1;
};

constexpr uint64_t MaxArrivals = (1 << 20) - 1;

BarrierWord readBarrier(const WarpState &W, const char *At) {
  const uint64_t Word = W.getMemoryBarrier(At);
  if (W.isChecked() && (!Word || std::memcmp(&Word, At, sizeof(Word)) != 0))
    W.failAtBarrier(W.getFirstLane(),
                    Word ? "the mbarrier has been overwritten"
                         : "the mbarrier has not been initialized");
  return llvm::bit_cast<BarrierWord>(Word);
}

void writeBarrier(const WarpState &W, char *At, BarrierWord Word) {
  W.getMemoryBarrier(At) = llvm::bit_cast<uint64_t>(Word);
  if (W.isChecked())
    std::memcpy(At, &Word, sizeof(Word));
}

/// Returns the word from before.
uint64_t updateBarrier(const WarpState &W, char *At, uint64_t Arrivals,
                       uint64_t Drops, uint64_t Transactions) {
  const BarrierWord Old = readBarrier(W, At);
  BarrierWord Word = Old;
  Word.Expected -= Drops;
  Word.Pending -= Arrivals;
  Word.Transactions += Transactions;
  if (!Word.Pending && !Word.Transactions) {
    Word = {!Word.Phase, Word.Expected, Word.Expected, 0, 1};
    W.wakeWaiters();
    if (Monitor *Checker = W.Block->Checker)
      Checker->noteEndOfPhase(At);
  }
  writeBarrier(W, At, Word);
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

/// Some code has every thread initialize one barrier, and meets at nothing
/// before it is used. A GPU's warps are there at about the same time, but here
/// a later warp would undo an earlier one's arrivals. So lanes that do it
/// together yield.
void decodeInitialize(NativeDecoder &D) {
  D.ignoreHints();
  D.bind([Yields = D.output(D.operand(0), 1),
          Barrier = D.address(D.operand(1), D.takeSpace()),
          Count = D.input(D.operand(2), U32)](WarpState &W) {
    const char *Last = nullptr;
    bool IsRepeated = false;
    W.forEachActive([&](unsigned Lane) {
      char *At =
          W.locate(Barrier, Lane, sizeof(BarrierWord), sizeof(BarrierWord));
      if (!At)
        return;
      const uint64_t Given = W.get(Count, Lane);
      if (W.isChecked() && (!Given || Given > MaxArrivals))
        return W.failAtBarrier(Lane, "its count of " + Twine(Given) +
                                         " is not from 1 to " +
                                         Twine(MaxArrivals));
      writeBarrier(W, At, {0, Given, Given, 0, 1});
      IsRepeated |= std::exchange(Last, At) == At;
    });
    W.forEachActive([&](unsigned Lane) { W.set(Yields, Lane, IsRepeated); });
    W.wakeWaiters();
  });
}

template <int Sign> void decodeTransactions(NativeDecoder &D) {
  bindBarrier(D, 0,
              [Count = D.input(D.operand(1), U32)](WarpState &W, unsigned Lane,
                                                   char *At) {
                updateBarrier(W, At, 0, 0, Sign * W.get(Count, Lane));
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
        if (W.isChecked() && Arrivals > readBarrier(W, At).Pending)
          return W.failAtBarrier(
              Lane, "the mbarrier gets more arrivals than its phase expects");
        W.set(State, Lane,
              updateBarrier(W, At, Arrivals, Drops ? Arrivals : 0,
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
                      (readBarrier(W, At).Phase ^ W.get(Phase, Lane)) & 1);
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
              [Counts = D.take(Mod::Noinc)](WarpState &W, unsigned, char *At) {
                if (Counts)
                  updateBarrier(W, At, 1, 0, 0);
              });
}

} // namespace

void completeTransactions(const WarpState &W, char *Barrier, uint32_t Bytes) {
  updateBarrier(W, Barrier, 0, 0, -uint64_t{Bytes});
}

void callouts::completeTransactions(Lanes &L) {
  L.forEachActive([&](unsigned Lane) {
    ptxcpu::completeTransactions(
        L.Caller, reinterpret_cast<char *>(L.Values[0][Lane]), L.Option);
  });
}

void lowerCompletion(Emitter &E) {
  if (!E.take(Mod::CompleteBytes))
    return E.fail("expected .mbarrier::complete_tx::bytes");
  const bool IsCluster = E.get().has(Mod::SharedCluster);
  const Access Barrier(
      E, E.operand(2),
      {IsCluster ? ptx::Space::Shared : ptx::Space::Generic, IsCluster},
      sizeof(BarrierWord));
  Barrier.check();
  E.callOut(callouts::completeTransactions, Barrier.getAddresses(), 0,
            E.operand(1).getElements().size() * E.type().getBytes());
}

llvm::ArrayRef<Opcode> getMemoryBarrierOpcodes() {
  constexpr unsigned NoResult = Opcode::NoResult,
                     Tests = Opcode::Polls | Opcode::TestsPhase;
  static constexpr Opcode Table[] = {
      {"mbarrier.init", "b64", Opcode::MayYield, decodeInitialize},
      {"mbarrier.inval", "b64", NoResult | Opcode::Inert, lowerNothing},
      {"mbarrier.expect_tx", "b64", NoResult, decodeTransactions<1>},
      {"mbarrier.complete_tx", "b64", NoResult, decodeTransactions<-1>},
      {"mbarrier.arrive", "b64", 0, decodeArrival<false>},
      {"mbarrier.arrive_drop", "b64", 0, decodeArrival<true>},
      {"mbarrier.test_wait", "b64", Tests, decodeTest},
      {"mbarrier.try_wait", "b64", Tests, decodeTest},
      {"mbarrier.pending_count", "b64", 0, decodePendingCount},
      {"cp.async.mbarrier.arrive", "b64", NoResult, decodeArrivalOfCopies},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
