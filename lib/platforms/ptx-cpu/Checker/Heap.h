//===- Heap.h - Allocations that show their misuse --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_HEAP_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_HEAP_H

#include "platforms/ptx-cpu/Checker/ByteState.h"
#include "streamexecutor/PlatformChecks.h"
#include "llvm/ADT/ArrayRef.h"

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace streamexecutor::ptxcpu {

/// An allocation, with unused bytes on both sides.
///
/// The host may write device memory through a pointer, unseen. So each byte
/// that is not defined holds a pattern, the *poison*, and one that no longer
/// does has been written.
class HeapBlock {
public:
  enum KindTy : uint8_t { OnDevice, FromKernel, OnHost };

  /// Null if there is too little memory. Unless \p IsPoisoned, the system's
  /// zeros serve as the poison, so that only the pages which are used take
  /// memory.
  static std::shared_ptr<HeapBlock> create(uint64_t Bytes, KindTy Kind,
                                           bool IsPoisoned);

  uint64_t getBegin() const { return Begin; }
  uint64_t getBytes() const { return Bytes; }
  KindTy getKind() const { return Kind; }

  bool contains(uint64_t Address, uint64_t Count) const {
    return Count <= Bytes && Address - Begin <= Bytes - Count;
  }
  bool containsWithPadding(uint64_t Address) const {
    return Address - (Begin - Padding) < Bytes + 2 * Padding;
  }

  /// Whether work that was queued at Heap::getNow() may no longer use it.
  bool isGoneFor(uint64_t QueuedAt) const {
    return GoneSince.load(std::memory_order_relaxed) <= QueuedAt;
  }

  /// \name The states of bytes that it contains
  /// @{
  /// If so, there is no need to look at any.
  bool isAllDefined() const {
    return IsAllDefined.load(std::memory_order_relaxed);
  }
  /// This is not for memory on the host, which always counts as defined.
  const ByteState *getStates(uint64_t Address, uint64_t Count);
  /// These two do not look for the host's writes, so they touch no other byte.
  const ByteState *getKnownStates(uint64_t Address) const {
    return locate(Address);
  }
  bool isKnownDefined(uint64_t Address, uint64_t Count) const {
    return isAllDefined() || areDefined(locate(Address), Count);
  }
  void define(uint64_t Address, uint64_t Count);
  /// This follows the write, since it poisons the bytes that are not defined.
  void setStates(uint64_t Address, llvm::ArrayRef<ByteState> New);
  /// @}

private:
  friend class Heap;
  using Owner = std::unique_ptr<void, void (*)(void *)>;

  HeapBlock(uint64_t Bytes, KindTy Kind, bool IsPoisoned);
  ByteState *locate(uint64_t Address) const {
    return static_cast<ByteState *>(States.get()) + (Address - Begin);
  }
  char getPoison(uint64_t Address) const {
    return static_cast<char>(Poison >> Address % sizeof(Poison) * 8);
  }

  const uint64_t Bytes, Padding, Poison;
  const KindTy Kind;
  Owner Memory, States;
  uint64_t Begin = 0;
  std::atomic<bool> IsAllDefined;
  /// Zero once it is freed.
  std::atomic<uint64_t> GoneSince{UINT64_MAX};

  /// Both are guarded by the heap's mutex. Holders counts the program's buffers
  /// that are all of it.
  std::string Origin;
  unsigned Holders = 0;
};

/// A device's allocations. One that is freed stays for a while, so that its
/// address is not given out again. Any thread may use this.
class Heap {
public:
  /// Null if there is too little.
  void *allocate(uint64_t Bytes, HeapBlock::KindTy Kind);
  /// Returns false unless \p Memory is from allocate(), and was not yet freed.
  bool free(const void *Memory);

  void noteBuffer(const SE_BufferNote &Note);
  /// Counts the buffers that have been dropped.
  uint64_t getNow() const { return Now; }

  /// The block that has \p Address, in its padding too, or null.
  std::shared_ptr<HeapBlock> find(uint64_t Address) const;

  /// Such as "a buffer of 16 bytes, allocated at main.cpp:12".
  std::string describe(const HeapBlock &Block) const;
  /// Such as "allocated at main.cpp:12". It may be empty.
  std::string getOrigin(const HeapBlock &Block) const;

private:
  static constexpr uint64_t MaxFreedBytes = 256 << 20,
                            MaxPoisonedBytes = 1 << 30;

  void forgetFreed(uint64_t BytesToKeep);

  std::atomic<uint64_t> Now{1};
  /// Of the blocks that are not freed.
  std::atomic<uint64_t> PoisonedBytes{0};
  mutable std::mutex Mutex;
  /// The rest is guarded by Mutex. Blocks are listed by their first bytes.
  std::map<uint64_t, std::shared_ptr<HeapBlock>> Blocks;
  std::deque<uint64_t> Freed;
  uint64_t FreedBytes = 0;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_HEAP_H
