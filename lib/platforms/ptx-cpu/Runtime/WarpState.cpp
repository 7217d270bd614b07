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
  auto *Found = reinterpret_cast<char *>(Address + At.Offset);
  return check(Found, At.Where, Lane, Bytes, Alignment) ? Found : nullptr;
}

bool WarpState::isChecked() const { return Block->Runner->isChecked(); }

bool WarpState::check(const void *Address, ptx::Space Where, unsigned Lane,
                      uint64_t Bytes, uint64_t Alignment) const {
  return !isChecked() || Block->Runner->checkAccess(
                             *this, Lane, reinterpret_cast<uintptr_t>(Address),
                             Bytes, Alignment, Where);
}

char *WarpState::findInPeer(const char *InShared, unsigned Rank) const {
  return Rank ? nullptr : const_cast<char *>(InShared);
}

void WarpState::callRoutine(unsigned Entry, uint64_t Frame) const {
  Block->Steps->callRoutine(*this, Entry, Frame);
}

void WarpState::fail(unsigned Lane, const Twine &What) const {
  Block->Runner->fail(*this, Lane, What);
}

void callouts::arrive(Lanes &L) { L.Caller.Block->Runner->arrive(L); }
void callouts::getOffers(Lanes &L) { L.Caller.Block->Runner->getOffers(L); }
void callouts::getTally(Lanes &L) { L.Caller.Block->Runner->getTally(L); }
void callouts::offer(Lanes &L) { L.Caller.Block->Runner->offer(L); }
void callouts::testSpace(Lanes &L) { L.Caller.Block->Runner->testSpace(L); }

void callouts::checkAccesses(Lanes &L) {
  L.forEachActive([&](unsigned Lane) {
    L.Caller.check(reinterpret_cast<const void *>(L.Values[0][Lane]),
                   ptx::Space(L.Option & 0xFF), Lane, L.Option >> 8,
                   L.Option >> 8);
  });
}

} // namespace streamexecutor::ptxcpu
