//===- Delivery.cpp - Where a bulk copy to shared memory goes -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Delivery.h"
#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "platforms/ptx-cpu/Instructions/MemoryBarrier.h"

namespace streamexecutor::ptxcpu {

Delivery::Delivery(NativeDecoder &D, Decoder::StateSpace Space,
                   size_t BarrierIndex, size_t MaskIndex)
    : Place(D.address(D.operand(0), Space)),
      Barrier(D.address(D.operand(BarrierIndex), Space)) {
  if (!D.take(Mod::CompleteBytes))
    D.fail("a copy to shared memory needs .mbarrier::complete_tx::bytes");
  if (Space.IsCluster && D.take(Mod::Multicast))
    Ranks = D.input(D.operand(MaskIndex), {ptx::Type::Unsigned, 16});
}

void Delivery::run(const WarpState &W, unsigned Lane, uint64_t Span,
                   uint32_t Bytes,
                   llvm::function_ref<void(char *)> Fill) const {
  char *const Target = W.locate(Place, Lane, Span, 16);
  char *const Counter = W.locate(Barrier, Lane, 8, 8);
  auto Deliver = [&](char *To, char *Told) {
    if (W.Block->Checker && !W.Block->HasFailed)
      W.Block->Checker->noteDelivery(W, Lane, Told);
    if (!W.Block->HasFailed)
      Fill(To);
    if (!W.Block->HasFailed)
      completeTransactions(W, Told, Bytes);
  };
  if (!Ranks || W.Block->HasFailed)
    return Deliver(Target, Counter);
  for (uint32_t Rest = W.get(*Ranks, Lane); Rest; Rest &= Rest - 1) {
    const unsigned Rank = __builtin_ctz(Rest);
    char *const InPeer = W.findInPeer(Target, Rank);
    if (!InPeer)
      return W.fail(Lane, "it multicasts to block " + Twine(Rank) +
                              ", which its cluster does not have");
    Deliver(InPeer, W.findInPeer(Counter, Rank));
  }
}

} // namespace streamexecutor::ptxcpu
