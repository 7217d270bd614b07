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
struct AddressEntry {
  /// A ticket with which the buffer has been stamped, or zero.
  std::atomic<Ticket> Stamped{0};
  SpinLock Lock;
  /// The rest is guarded by Lock. Set if the entry owns a reference to its
  /// buffer, on behalf of se_malloc's caller.
  bool IsOwner = false;
  Buffer *Target = nullptr;
  uintptr_t Begin = 0;
  size_t Bytes = 0;

  bool holds(uintptr_t Address) const {
    return Target && Address - Begin < Bytes;
  }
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

  /// Whether \p Address may lie in a buffer.
  static bool mayHold(const void *Address) {
    return Tree.find(reinterpret_cast<uintptr_t>(Address));
  }

  /// Resource::tryStamp(), on the buffer that holds \p Address if there is one.
  /// In steady state it writes nothing.
  static bool tryStamp(uintptr_t Address, Timeline &On, Ticket Now) {
    AddressEntry *Entry = Tree.find(Address);
    return LLVM_LIKELY(!Entry ||
                       Entry->Stamped.load(std::memory_order_relaxed) == Now) ||
           tryStampSlowly(*Entry, Address, On, Now);
  }

  /// Resource::setStamp(), likewise.
  static void setStamp(uintptr_t Address, Timeline &On, Ticket Now);

private:
  friend Buffer;

  static Expected<AddressEntry *> list(Buffer &Target);
  static void unlist(Buffer &Target);
  static bool tryStampSlowly(AddressEntry &Entry, uintptr_t Address,
                             Timeline &On, Ticket Now);

  static inline AddressTree<AddressEntry> Tree;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_ADDRESSMAP_H
