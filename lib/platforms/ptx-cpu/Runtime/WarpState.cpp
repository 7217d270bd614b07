//===- WarpState.cpp - What instructions ask of the runtime ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Callouts.h"
#include "platforms/ptx-cpu/Runtime/BlockRunner.h"

#include <cstring>

namespace streamexecutor::ptxcpu {

void WarpState::set(const Row &R, unsigned Lane, uint64_t Value) const {
  if (R.Bits == 1)
    *write<uint32_t>(R) =
        (*read<uint32_t>(R) & ~(1U << Lane)) | uint32_t(Value != 0) << Lane;
  else
    std::memcpy(write<char>(R) + Lane * (R.Bits / 8), &Value, R.Bits / 8);
}

char *WarpState::locate(const MemoryOperand &At, unsigned Lane, uint64_t Bytes,
                        uint64_t Alignment) const {
  uint64_t Address = get(At.Base, Lane);
  if (At.Where == ptx::Space::Shared)
    Address = reinterpret_cast<uintptr_t>(Block->Shared) + int32_t(Address);
  Address += At.Offset;
  if (isChecked() &&
      !Block->Runner->checkAccess(
          *this, Lane, {Address, Bytes, Alignment, At.Where, At.IsCluster}))
    return nullptr;
  return reinterpret_cast<char *>(Address);
}

bool WarpState::check(const void *Address, ptx::Space Where, unsigned Lane,
                      uint64_t Bytes, uint64_t Alignment) const {
  return !isChecked() || Block->Runner->checkAccess(
                             *this, Lane,
                             {reinterpret_cast<uintptr_t>(Address), Bytes,
                              Alignment, Where, /*MayBeInPeer=*/true});
}

AccessVerdict WarpState::inspect(unsigned Lane,
                                 const AccessRequest &Wanted) const {
  return Block->Runner->inspect(*this, Lane, Wanted);
}

char *WarpState::findInPeer(const char *InShared, unsigned Rank) const {
  if (Rank >= Block->Runner->getCluster().countBlocks())
    return nullptr;
  return Block->Shared + (size_t{Rank} << SharedOffsetBits) +
         ((InShared - Block->Shared) & SharedOffsetMask);
}

uint64_t &WarpState::getMemoryBarrier(const char *At) const {
  return Block->Runner->getCluster().getMemoryBarrier(At);
}

void WarpState::wakeWaiters() const {
  Block->Runner->getCluster().notePhaseChange();
}

void WarpState::arriveAtClusterBarrier() const {
  const uint32_t Again =
      Block->Runner->getCluster().arrive(Block->ClusterRank, Warp, Mask);
  if (Again && isChecked())
    failAtBarrier(__builtin_ctz(Again),
                  "it arrives twice in one phase of the cluster's barrier");
}

uint32_t WarpState::passClusterBarrier() const {
  return Block->Runner->getCluster().pass(Block->ClusterRank, Warp, Mask);
}

void WarpState::callRoutine(unsigned Entry, uint64_t Frame) const {
  Block->Steps->callRoutine(*this, Entry, Frame);
}

unsigned WarpState::getThread(unsigned Lane) const {
  return Block->Runner->getThread(*this, Lane);
}

void WarpState::fail(unsigned Lane, const Twine &What) const {
  Block->Runner->fail(*this, Lane, What);
}

void WarpState::failAtBarrier(unsigned Lane, const Twine &What) const {
  Block->Runner->failAtBarrier(*this, Lane, What);
}

void callouts::arrive(Lanes &L) { L.Caller.Block->Runner->arrive(L); }
void callouts::getOffers(Lanes &L) { L.Caller.Block->Runner->getOffers(L); }
void callouts::getTally(Lanes &L) { L.Caller.Block->Runner->getTally(L); }
void callouts::meetWarpgroup(Lanes &L) {
  L.Caller.Block->Runner->meetWarpgroup(L.Caller);
}
void callouts::offer(Lanes &L) { L.Caller.Block->Runner->offer(L); }
void callouts::testSpace(Lanes &L) { L.Caller.Block->Runner->testSpace(L); }

void callouts::checkAccesses(Lanes &L) {
  L.forEachActive([&](unsigned Lane) {
    L.Caller.Block->Runner->checkAccess(
        L.Caller, Lane,
        {L.Values[0][Lane], L.Option >> 8, L.Option >> 8,
         ptx::Space(L.Option & (WholeCluster - 1)),
         (L.Option & WholeCluster) != 0});
  });
}

} // namespace streamexecutor::ptxcpu
