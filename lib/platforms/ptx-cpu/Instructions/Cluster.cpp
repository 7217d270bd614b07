//===- Cluster.cpp - A cluster's addresses and its barrier ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "platforms/ptx-cpu/CodeGen/Native.h"
#include "platforms/ptx-cpu/Instructions/Families.h"

namespace streamexecutor::ptxcpu {

namespace {

/// What the instruction's address counts from, as a shared one would.
Value takeWindow(Emitter &E) {
  const unsigned Bits = E.type().LaneBits;
  return E.take(Mod::SharedCluster)
             ? E.constant(0, Bits)
             : E.spread(SE_FIELD(E, Shared)).resize(Bits);
}

void lowerMapAddress(Emitter &E) {
  const Value Window = takeWindow(E), Rank = E.in(2, U32) << SharedOffsetBits;
  E.out(Window + ((E.in(1) - Window) & SharedOffsetMask) +
        Rank.resize(Window.getBits()));
}

void lowerGetRank(Emitter &E) {
  const Value Window = takeWindow(E);
  E.out((E.in(1) - Window).resize(32) >> SharedOffsetBits);
}

void decodeClusterArrival(NativeDecoder &D) {
  D.ignore({Mod::Release, Mod::Relaxed, Mod::Aligned});
  D.bind([](WarpState &W) { W.arriveAtClusterBarrier(); });
}

/// The builder has made a loop of the wait, and given it a result that says
/// whether it is over.
void decodeClusterWait(NativeDecoder &D) {
  D.ignore({Mod::Acquire, Mod::Aligned});
  D.bind([IsOver = D.output(D.operand(0), 1)](WarpState &W) {
    uint32_t &Lanes = *W.write<uint32_t>(IsOver);
    Lanes = (Lanes & ~W.Mask) | W.passClusterBarrier();
  });
}

} // namespace

llvm::ArrayRef<Opcode> getClusterOpcodes() {
  static constexpr Opcode Table[] = {
      {"mapa", "u32 u64", Opcode::Pure, lowerMapAddress},
      {"getctarank", "u32 u64", Opcode::Pure, lowerGetRank},
      {"barrier.cluster.arrive", "", Opcode::NoResult, decodeClusterArrival},
      {"barrier.cluster.wait", "", Opcode::Polls | Opcode::TestsPhase,
       decodeClusterWait},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
