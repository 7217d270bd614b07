//===- Speculation.cpp - Checking a launch on all cores -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Speculation.h"

namespace streamexecutor::ptxcpu {

FindingSink Speculation::getSink() {
  return {[](uint64_t Tag, const SE_Finding *) {
            reinterpret_cast<Speculation *>(Tag)->abandon();
          },
          reinterpret_cast<uintptr_t>(this)};
}

void Speculation::save(const HeapBlock *Backing, uint64_t Address,
                       uint32_t Bytes) {
  const bool HasStates = Backing && !Backing->isKnownDefined(Address, Bytes);
  const size_t Size =
      llvm::alignTo<alignof(Entry)>(sizeof(Entry) + (Bytes << HasStates));
  char *const Place = Size <= Room ? Log.allocate(Size) : nullptr;
  if (!Place)
    return abandon();
  Room -= Size;
  Latest = new (Place) Entry{Latest, Address, Bytes, HasStates};
  char *const Old = Place + sizeof(Entry);
  std::memcpy(Old, reinterpret_cast<const char *>(Address), Bytes);
  if (HasStates)
    std::memcpy(Old + Bytes, Backing->getKnownStates(Address), Bytes);
}

void Speculation::undo(const Heap &Memory) {
  for (; Latest; Latest = Latest->Previous) {
    const auto [Previous, Address, Bytes, HasStates] = *Latest;
    const auto *Old = reinterpret_cast<const char *>(Latest + 1);
    // This poisons bytes that the host may have written, so it comes first.
    if (const std::shared_ptr<HeapBlock> Backing =
            HasStates ? Memory.find(Address) : nullptr)
      Backing->setStates(
          Address, {reinterpret_cast<const ByteState *>(Old + Bytes), Bytes});
    std::memcpy(reinterpret_cast<char *>(Address), Old, Bytes);
  }
}

} // namespace streamexecutor::ptxcpu
