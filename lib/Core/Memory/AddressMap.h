//===- AddressMap.h - From addresses to buffers ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORY_ADDRESSMAP_H
#define STREAMEXECUTOR_LIB_CORE_MEMORY_ADDRESSMAP_H

#include "Core/Memory/AddressTree.h"
#include "Core/Memory/Buffer.h"

namespace streamexecutor::detail {

/// Entries are reused and never freed, so a thread may read one whose buffer
/// another is dropping. That is no misuse: a pointer to the end of one buffer,
/// or any integer, may happen to lie in the next.
struct alignas(64) AddressEntry {
  /// The buffer if \p Address lies in it, and otherwise null. It needs Lock.
  Buffer *get(uintptr_t Address) const {
    return Address - Begin < Bytes ? Target.load() : nullptr;
  }

  /// Whether \p Address lies in a buffer that is stamped with \p Now. It needs
  /// no lock: if the entry is reused while it is read, Life differs.
  bool covers(uintptr_t Address, Ticket Now) const {
    const uint64_t Before = Life;
    return Stamped == Now && Address - Begin < Bytes && Life == Before;
  }

  /// All of this is written under Lock.
  SpinLock Lock;
  /// Set if the entry owns a reference to its buffer, for se_malloc's caller.
  bool IsOwner = false;
  /// A ticket with which the buffer has been stamped, or zero.
  std::atomic<Ticket> Stamped{0};
  /// Rises when a buffer leaves the entry, after Stamped has been cleared.
  std::atomic<uint64_t> Life{0};
  std::atomic<uintptr_t> Begin{0};
  std::atomic<size_t> Bytes{0};
  std::atomic<Buffer *> Target{nullptr};
};

/// The process's one map. A buffer is listed when the user first learns its
/// address, so a program that passes only buffers pays nothing. A buffer that
/// is not flat is given an address that no process can map.
class AddressMap {
public:
  /// The address of \p Range, which is usable.
  static Expected<void *> getAddress(const MemoryRange &Range);

  /// Gives the address of a whole buffer, which lives until release().
  static Expected<void *> keep(MemoryRange Whole);
  /// Takes back the reference that keep() took, if \p Check passes the buffer.
  static Expected<Ref<Buffer>>
  release(const void *Address, llvm::function_ref<Error(Buffer &)> Check);

  /// The range that a range by address stands for, as seen from \p Device. It
  /// stays by address if it is foreign. One of unknown size extends to the end
  /// of its buffer.
  static Expected<MemoryRange> resolve(const MemoryRange &Range,
                                       const DeviceImpl &Device,
                                       const Twine &What);

  /// The range from \p Address to the end of its buffer. It has no buffer if
  /// the address is foreign.
  static MemoryRange find(const void *Address);

  /// Whether \p Address may lie in a buffer.
  static bool mayHold(const void *Address) {
    const auto Number = reinterpret_cast<uintptr_t>(Address);
    return getRegion(Number).load(std::memory_order_relaxed) &&
           Tree.find(Number);
  }

  /// Resource::tryStamp(), on each buffer that holds one of \p Count addresses,
  /// which `Get(Index)` gives. In steady state it writes nothing.
  template <typename F>
  LLVM_ATTRIBUTE_ALWAYS_INLINE static bool tryStamp(size_t Count, F Get,
                                                    Timeline &On, Ticket Now) {
    for (size_t I = 0; I < Count; ++I) {
      const uintptr_t Address = Get(I);
      if (!getRegion(Address).load(std::memory_order_relaxed))
        continue;
      const AddressEntry *Guess =
          getGuess(Address).load(std::memory_order_acquire);
      if (LLVM_UNLIKELY(!Guess || !Guess->covers(Address, Now)) &&
          Tree.find(Address))
        return tryStampSlowly(I, Count, Get, On, Now);
    }
    return true;
  }

  /// Resource::setStamp(), likewise.
  static void setStamp(uintptr_t Address, Timeline &On, Ticket Now);

private:
  friend Buffer;

  static Expected<AddressEntry *> list(Buffer &Target);
  static void unlist(Buffer &Target);

  /// Set once a buffer has lain in this region, or in one a multiple of 128 GiB
  /// away. It rules out most foreign addresses and integers with one load.
  static std::atomic<bool> &getRegion(uintptr_t Address) {
    return Regions[(Address >> RegionBits) % RegionCount];
  }

  /// The entry that an address with this hash was last found in. A program
  /// passes the same addresses again and again, and this is quicker than the
  /// tree.
  static std::atomic<AddressEntry *> &getGuess(uintptr_t Address) {
    return Guesses[Address * 0x9E3779B97F4A7C15 >> (64 - GuessBits)];
  }

  static bool tryStampSlowly(size_t First, size_t Count,
                             llvm::function_ref<uintptr_t(size_t)> Get,
                             Timeline &On, Ticket Now);

  static constexpr unsigned RegionBits = 21, GuessBits = 12;
  static constexpr size_t RegionCount = 1 << 16;
  // As statics of their functions, these would have a guard to test each time.
  static inline std::atomic<bool> Regions[RegionCount] = {};
  static inline std::atomic<AddressEntry *> Guesses[1 << GuessBits] = {};
  static inline AddressTree<AddressEntry> Tree;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_ADDRESSMAP_H
