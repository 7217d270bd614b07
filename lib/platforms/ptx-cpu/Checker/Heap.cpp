//===- Heap.cpp - Allocations that show their misuse ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Heap.h"

#include "CPU/HugePages.h"
#include "platforms/ptx-cpu/Checker/Findings.h"

#include <cstdlib>

namespace streamexecutor::ptxcpu {

constexpr uint64_t HeapAlignment = 256, MaxPadding = 64 << 10;
/// Each of its parts is a NaN, and it is no address.
constexpr uint64_t UsualPoison = 0xFFF9'7FA7'FFB5'7FD3;

HeapBlock::HeapBlock(uint64_t Bytes, KindTy Kind, bool IsPoisoned)
    : Bytes(Bytes), Padding(llvm::alignTo(std::min(Bytes / 8 + 1, MaxPadding),
                                          HeapAlignment)),
      Poison(IsPoisoned ? UsualPoison : 0), Kind(Kind),
      Memory(std::calloc(Bytes + 2 * Padding + HeapAlignment, 1), std::free),
      States(Kind == OnHost ? nullptr : std::calloc(Bytes + 1, 1), std::free),
      IsAllDefined(Kind == OnHost) {}

std::shared_ptr<HeapBlock> HeapBlock::create(uint64_t Bytes, KindTy Kind,
                                             bool IsPoisoned) {
  std::shared_ptr<HeapBlock> Made(
      Bytes < INT64_MAX / 2 ? new HeapBlock(Bytes, Kind, IsPoisoned) : nullptr);
  if (!Made || !Made->Memory || (Kind != OnHost && !Made->States))
    return nullptr;
  Made->Begin =
      llvm::alignAddr(Made->Memory.get(), llvm::Align(HeapAlignment)) +
      Made->Padding;
  if (auto *Words = reinterpret_cast<uint64_t *>(Made->Begin); IsPoisoned) {
    cpu::askForHugePages(Words, Bytes);
    std::fill_n(Words, llvm::divideCeil(Bytes, sizeof(*Words)), Made->Poison);
  }
  return Made;
}

const ByteState *HeapBlock::getStates(uint64_t Address, uint64_t Count) {
  assert(Kind != OnHost && contains(Address, Count));
  if (areDefined(locate(Address), Count))
    return locate(Address);
  // One byte may equal its poison by chance, so a whole word is judged at once.
  constexpr uint64_t Word = sizeof(Poison);
  for (uint64_t First = llvm::alignDown(Address, Word); First < Address + Count;
       First += Word) {
    const uint64_t End = std::min(First + Word, Begin + Bytes);
    for (uint64_t At = First; At < End; ++At)
      if (*locate(At) != ByteState::Defined &&
          *reinterpret_cast<const char *>(At) != getPoison(At))
        define(First, End - First);
  }
  return locate(Address);
}

void HeapBlock::define(uint64_t Address, uint64_t Count) {
  if (isAllDefined())
    return;
  ptxcpu::setStates(locate(Address), Count, ByteState::Defined);
  if (Count == Bytes)
    IsAllDefined = true;
}

void HeapBlock::setStates(uint64_t Address, llvm::ArrayRef<ByteState> New) {
  if (Kind == OnHost || areDefined(New.data(), New.size()))
    return define(Address, New.size());
  IsAllDefined = false;
  for (const ByteState State : New) {
    if (State != ByteState::Defined)
      *reinterpret_cast<char *>(Address) = getPoison(Address);
    *locate(Address++) = State;
  }
}

void *Heap::allocate(uint64_t Bytes, HeapBlock::KindTy Kind) {
  const bool IsPoisoned = Kind != HeapBlock::OnHost &&
                          Bytes <= MaxPoisonedBytes &&
                          PoisonedBytes + Bytes <= MaxPoisonedBytes;
  std::shared_ptr<HeapBlock> Made = HeapBlock::create(Bytes, Kind, IsPoisoned);
  const std::lock_guard Lock(Mutex);
  if (!Made) {
    forgetFreed(0);
    Made = HeapBlock::create(Bytes, Kind, IsPoisoned);
  }
  if (!Made)
    return nullptr;
  PoisonedBytes += IsPoisoned ? Bytes : 0;
  Blocks.emplace(Made->Begin, Made);
  return reinterpret_cast<void *>(Made->Begin);
}

bool Heap::free(const void *Memory) {
  const std::lock_guard Lock(Mutex);
  const auto Found = Blocks.find(reinterpret_cast<uintptr_t>(Memory));
  if (Found == Blocks.end() || !Found->second->GoneSince)
    return false;
  HeapBlock &Block = *Found->second;
  Block.GoneSince = 0;
  PoisonedBytes -= Block.Poison ? Block.Bytes : 0;
  Freed.push_back(Block.Begin);
  FreedBytes += Block.Bytes + 2 * Block.Padding;
  forgetFreed(MaxFreedBytes);
  return true;
}

void Heap::forgetFreed(uint64_t BytesToKeep) {
  for (; FreedBytes > BytesToKeep; Freed.pop_front()) {
    const auto Oldest = Blocks.find(Freed.front());
    FreedBytes -= Oldest->second->Bytes + 2 * Oldest->second->Padding;
    Blocks.erase(Oldest);
  }
}

void Heap::noteBuffer(const SE_BufferNote &Note) {
  const std::lock_guard Lock(Mutex);
  const auto Found =
      Blocks.find(reinterpret_cast<uintptr_t>(Note.Memory.Handle));
  if (Found == Blocks.end())
    return;
  HeapBlock &Block = *Found->second;
  if (Block.Bytes != Note.Memory.Bytes || !Block.GoneSince)
    return;
  if (Note.Event == SE_BUFFER_MADE && Block.Holders++ == 0) {
    Block.Origin = Note.Origin ? Note.Origin : "";
    Block.GoneSince = UINT64_MAX;
  } else if (Note.Event == SE_BUFFER_DROPPED && Block.Holders &&
             --Block.Holders == 0) {
    Block.GoneSince = ++Now;
  }
}

std::shared_ptr<HeapBlock> Heap::find(uint64_t Address) const {
  const std::lock_guard Lock(Mutex);
  const auto After = Blocks.upper_bound(Address);
  if (After != Blocks.end() && After->second->containsWithPadding(Address))
    return After->second;
  if (After != Blocks.begin() &&
      std::prev(After)->second->containsWithPadding(Address))
    return std::prev(After)->second;
  return nullptr;
}

std::string Heap::describe(const HeapBlock &Block) const {
  if (Block.Kind == HeapBlock::FromKernel)
    return "a block of " + countBytes(Block.Bytes) + " from a kernel's malloc";
  const std::string Origin = getOrigin(Block);
  return "a buffer of " + countBytes(Block.Bytes) +
         (Origin.empty() ? "" : ", " + Origin);
}

std::string Heap::getOrigin(const HeapBlock &Block) const {
  const std::lock_guard Lock(Mutex);
  return Block.Origin;
}

} // namespace streamexecutor::ptxcpu
