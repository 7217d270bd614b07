//===- AddressTree.h - From an address to the range that holds it ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORY_ADDRESSTREE_H
#define STREAMEXECUTOR_LIB_CORE_MEMORY_ADDRESSTREE_H

#include "llvm/Support/Allocator.h"
#include <atomic>
#include <cstdint>

namespace streamexecutor::detail {

/// A radix tree, like a page table with pages of many sizes. A slot holds a
/// child or, if one range covers all of it, that range's value. So a lookup is
/// six loads however many ranges there are, and a change writes a few
/// hundred slots however large its range.
///
/// Lookups take no lock, and so nodes are never freed. Changes may not overlap.
/// One that is all zeros is empty.
template <typename T> class AddressTree {
public:
  /// Ranges are widened to multiples of 256 bytes.
  static constexpr unsigned UnitBits = 8;

  /// The value of the range that holds \p Address, or null.
  ///
  /// Ranges lie at different depths, and a branch on that would be
  /// mispredicted. With none, the cache misses of a launch's lookups overlap.
  /// So a lookup that has found its value goes on through an empty node.
  T *find(uint64_t Address) const {
    const Table *Middle = Root[Address >> 48].load(std::memory_order_acquire);
    if (!Middle)
      return nullptr;
    const Node *N =
        (*Middle)[Address >> 32 & 0xFFFF].load(std::memory_order_acquire);
    if (!N)
      return nullptr;
    static const Node Empty;
    const auto Nowhere = reinterpret_cast<uintptr_t>(&Empty);
    uintptr_t Value = 0;
#pragma GCC unroll 3
    for (unsigned Shift = TopShift; Shift > UnitBits; Shift -= NodeBits) {
      const uintptr_t Slot = N->load(Address >> Shift),
                      IfValue = (Slot & IsChild) - 1;
      Value |= Slot & IfValue;
      if (!(Value | Slot))
        return nullptr;
      N = reinterpret_cast<const Node *>((Nowhere & IfValue) |
                                         ((Slot - IsChild) & ~IfValue));
    }
    return reinterpret_cast<T *>(Value | N->load(Address >> UnitBits));
  }

  /// Adds the range from \p First to \p Last, both included. False, with
  /// nothing added, if it overlaps another.
  bool insert(uint64_t First, uint64_t Last, T *Value) {
    bool IsFree = true;
    visit(First, Last, 0, [&](Node &N, unsigned I) {
      const uintptr_t Slot = N.load(I);
      IsFree &=
          !Slot || ((Slot & IsChild) && !N.Books->Children[I]->Books->Ranges);
    });
    if (IsFree)
      visit(First, Last, 1, [&](Node &N, unsigned I) {
        N.Slots[I].store(reinterpret_cast<uintptr_t>(Value),
                         std::memory_order_release);
      });
    return IsFree;
  }

  /// Removes a range that was inserted with the same bounds.
  void erase(uint64_t First, uint64_t Last) {
    visit(First, Last, -1, [](Node &N, unsigned I) {
      N.Slots[I].store(0, std::memory_order_release);
    });
  }

private:
  static constexpr unsigned NodeBits = 6, Width = 1 << NodeBits,
                            TopShift = 32 - NodeBits;
  static constexpr uintptr_t IsChild = 1;
  static_assert(alignof(T) > IsChild && (TopShift - UnitBits) % NodeBits == 0);

  struct Node;
  /// What only changes need, which is kept out of the lookups' pages.
  struct Bookkeeping {
    /// A child stays here while its slot holds a value, or nothing.
    Node *Children[Width] = {};
    /// How many ranges have slots here or below.
    size_t Ranges = 0;
  };
  struct Node {
    uintptr_t load(uint64_t Index) const {
      return Slots[Index % Width].load(std::memory_order_acquire);
    }

    std::atomic<uintptr_t> Slots[Width] = {};
    Bookkeeping *Books = nullptr;
  };
  using Table = std::atomic<Node *>[1 << 16];

  /// Calls `Visit(Node, Index)` on the fewest slots that cover a range, and
  /// adds \p Change to the counts of the nodes on the way. It also visits, and
  /// does not pass, a slot that holds a value.
  template <typename F>
  void visit(uint64_t First, uint64_t Last, int Change, F Visit) {
    for (uint64_t Top = First >> 32; Top <= Last >> 32; ++Top)
      visit(getTop(Top), TopShift, Top == First >> 32 ? First & UINT32_MAX : 0,
            Top == Last >> 32 ? Last & UINT32_MAX : UINT32_MAX, Change, Visit);
  }

  /// The bounds are counted from the start of \p N.
  template <typename F>
  void visit(Node &N, unsigned Shift, uint64_t First, uint64_t Last, int Change,
             F &Visit) {
    N.Books->Ranges += Change;
    const uint64_t Mask = (uint64_t(1) << Shift) - 1;
    for (unsigned I = First >> Shift; I <= Last >> Shift; ++I) {
      const uint64_t From = I == First >> Shift ? First & Mask : 0,
                     To = I == Last >> Shift ? Last & Mask : Mask;
      const uintptr_t Slot = N.load(I);
      if ((From >> UnitBits == 0 && To >> UnitBits == Mask >> UnitBits) ||
          (Slot && !(Slot & IsChild))) {
        Visit(N, I);
        continue;
      }
      Node *&Child = N.Books->Children[I];
      if (!Child)
        Child = makeNode();
      if (!Slot)
        N.Slots[I].store(reinterpret_cast<uintptr_t>(Child) + IsChild,
                         std::memory_order_release);
      visit(*Child, Shift - NodeBits, From, To, Change, Visit);
    }
  }

  /// The node of the addresses that have these upper 32 bits.
  Node &getTop(uint64_t Top) {
    std::atomic<Table *> &Middle = Root[Top >> 16];
    // Its pages cost nothing until they are written.
    if (!Middle)
      Middle = static_cast<Table *>(llvm::safe_calloc(1, sizeof(Table)));
    std::atomic<Node *> &Slot = (*Middle)[Top & 0xFFFF];
    if (!Slot)
      Slot = makeNode();
    return *Slot;
  }

  Node *makeNode() {
    if (!Arena)
      Arena = new llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 64 << 10>;
    return new (Arena->Allocate<Node>()) Node{{}, new Bookkeeping};
  }

  std::atomic<Table *> Root[1 << 16];
  llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 64 << 10> *Arena;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_ADDRESSTREE_H
