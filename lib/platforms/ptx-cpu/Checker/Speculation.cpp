//===- Speculation.cpp - Checking a launch on all cores -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Speculation.h"

#include "CPU/HugePages.h"

namespace streamexecutor::ptxcpu {

FindingSink Speculation::getSink() {
  return {[](uint64_t Tag, const SE_Finding *) {
            reinterpret_cast<Speculation *>(Tag)->abandon();
          },
          reinterpret_cast<uintptr_t>(this)};
}

bool Speculation::reserve(size_t Bytes) {
  if (LLVM_UNLIKELY(!Log.base())) {
    using llvm::sys::Memory;
    std::error_code Failure;
    Log = llvm::sys::OwningMemoryBlock(Memory::allocateMappedMemory(
        MaxBytes, nullptr, Memory::MF_READ | Memory::MF_WRITE, Failure));
    // A launch that writes little should not pay for a huge page.
    constexpr size_t Small = 256 << 10;
    if (Log.allocatedSize() > Small)
      cpu::askForHugePages(static_cast<char *>(Log.base()) + Small,
                           Log.allocatedSize() - Small);
  }
  return Bytes <= Log.allocatedSize() - Used;
}

void Speculation::save(const HeapBlock *Backing, uint64_t Address,
                       uint32_t Bytes) {
  const Entry Saved = {Address, Bytes,
                       Backing && !Backing->isKnownDefined(Address, Bytes)};
  if (!reserve(Saved.getSize()))
    return abandon();
  char *Next = static_cast<char *>(Log.base()) + Used;
  Used += Saved.getSize();
  new (Next) Entry(Saved);
  Next += sizeof(Entry);
  std::memcpy(Next, reinterpret_cast<const char *>(Address), Bytes);
  if (Saved.HasStates)
    std::memcpy(Next + Bytes, Backing->getKnownStates(Address), Bytes);
}

void Speculation::undo(const Heap &Memory) {
  for (size_t At = 0; At != Used;) {
    const char *Next = static_cast<const char *>(Log.base()) + At;
    const Entry &Saved = *reinterpret_cast<const Entry *>(Next);
    At += Saved.getSize();
    Next += sizeof(Entry);
    // This poisons bytes that the host may have written, so it comes first.
    if (const std::shared_ptr<HeapBlock> Backing =
            Saved.HasStates ? Memory.find(Saved.Address) : nullptr)
      Backing->setStates(Saved.Address, {reinterpret_cast<const ByteState *>(
                                             Next + Saved.Bytes),
                                         Saved.Bytes});
    std::memcpy(reinterpret_cast<char *>(Saved.Address), Next, Saved.Bytes);
  }
}

} // namespace streamexecutor::ptxcpu
