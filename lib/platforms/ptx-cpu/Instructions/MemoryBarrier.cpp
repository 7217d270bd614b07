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

#include "platforms/ptx-cpu/Instructions/Access.h"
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

enum BarrierStep {
  Initialize,
  Invalidate,
  Arrive,
  ArriveAndDrop,
  Expect,
  Complete
};

/// Takes the address, a count of arrivals and one of transactions.
void updateBarriers(Lanes &L) {
  L.forEachActive([&](unsigned I) {
    void *At = reinterpret_cast<void *>(L.Values[0][I]);
    const uint64_t Arrivals = L.Values[1][I];
    BarrierWord Word;
    std::memcpy(&Word, At, sizeof(Word));
    L.Values[0][I] = llvm::bit_cast<uint64_t>(Word);
    if (L.Option == Initialize) {
      Word = {0, Arrivals, Arrivals, 0};
    } else {
      Word.Expected -= L.Option == ArriveAndDrop ? Arrivals : 0;
      Word.Pending -= Arrivals;
      Word.Transactions += L.Values[2][I];
      if (!Word.Pending && !Word.Transactions)
        Word = {!Word.Phase, Word.Expected, Word.Expected, 0};
    }
    std::memcpy(At, &Word, sizeof(Word));
  });
}

Access locateBarrier(Emitter &E, size_t Index) {
  ignoreHints(E);
  Access Barrier(E, E.operand(Index), takeSpace(E), sizeof(BarrierWord));
  Barrier.check();
  return Barrier;
}

void lowerBarrierUpdate(Emitter &E) {
  const int Step =
      E.takeOneOf("init inval arrive arrive_drop expect_tx complete_tx");
  if (Step < 0)
    return E.fail("expected an operation");
  const bool Arrives = Step == Arrive || Step == ArriveAndDrop,
             Expects = E.take("expect_tx");
  const Access Barrier = locateBarrier(E, Arrives);
  if (Step == Invalidate)
    return;
  E.ignore("noComplete");
  const Value Count = Arrives && E.countOperands() < 3 ? E.constant(1, 32)
                                                       : E.in(Arrives + 1, U32);
  const Value Arrivals =
      Expects || Step == Complete ? Count.like(Arrives) : Count;
  const Value Transactions = Expects            ? Count
                             : Step == Complete ? -Count
                                                : Count.like(0);
  for (const Value State : E.callOut(
           updateBarriers, {Barrier.getAddresses(), Arrivals, Transactions},
           Arrives, Step))
    E.out(State);
}

void lowerBarrierWithResult(Emitter &E) {
  if (E.take("pending_count"))
    return E.out((E.in(1, U64) >> 1).resize(20).resize(32));
  if (E.takeOneOf("test_wait try_wait") < 0)
    return lowerBarrierUpdate(E);
  const Value Word = E.spread(locateBarrier(E, 1).load(/*IsStrong=*/false)[0]);
  E.take("parity");
  // A limit of time may follow.
  if (E.countOperands() > 3)
    E.operand(3);
  E.out(((Word.resize(32) ^ E.in(2, U32)) & 1) != 0);
}

} // namespace

/// The copies are done already. Without .noinc, the arrival is one more than
/// the barrier expects, and changes nothing.
void lowerArrivalOfCopies(Emitter &E) {
  E.ignore("arrive");
  const Access Barrier = locateBarrier(E, 0);
  if (E.take("noinc"))
    E.callOut(updateBarriers,
              {Barrier.getAddresses(), E.constant(1, 32), E.constant(0, 32)}, 0,
              Arrive);
}

llvm::ArrayRef<Opcode> getMemoryBarrierOpcodes() {
  static constexpr Opcode Table[] = {
      {"mbarrier", "b64", Opcode::Polls, lowerBarrierWithResult},
      // This stands for the forms that begin with the address.
      {"%mbarrier", "b64", Opcode::NoResult, lowerBarrierUpdate},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
