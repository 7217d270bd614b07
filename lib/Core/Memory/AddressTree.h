//===- AddressTree.h - From an address to the range that holds it ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORY_ADDRESSTREE_H
#define STREAMEXECUTOR_LIB_CORE_MEMORY_ADDRESSTREE_H

#include "llvm/Support/MemAlloc.h"
#include <atomic>
#include <cstdint>

namespace streamexecutor::detail {

/// A radix tree, like a page table with pages of many sizes. A slot holds a
/// child or, if one range covers all of it, that range's value. So a lookup is
/// at most six loads however many ranges there are, and a change writes a few
/// hundred slots however large its range.
///
/// Lookups take no lock, and so nodes are never freed. Changes may not overlap.
/// One that is all zeros is empty.
template <typename T> class AddressTree {
public:
  /// Ranges are widened to multiples of 256 bytes.
  static constexpr unsigned UnitBits = 8;

  /// The value of the range that holds \p Address, or null.
  T *find(uint64_t Address) const {
    const Table *Middle = Root[Address >> 48].load(std::memory_order_acquire);
    if (!Middle)
      return nullptr;
    const Node *N =
        (*Middle)[Address >> 32 & 0xFFFF].load(std::memory_order_acquire);
    if (!N)
      return nullptr;
#pragma GCC unroll 4
    for (unsigned Shift = TopShift; Shift > UnitBits; Shift -= NodeBits) {
      const uintptr_t Slot = N->load(Address >> Shift);
      if (!(Slot & IsChild))
        return reinterpret_cast<T *>(Slot);
      N = reinterpret_cast<const Node *>(Slot - IsChild);
    }
    return reinterpret_cast<T *>(N->load(Address >> UnitBits));
  }

  /// Adds the range from \p First to \p Last, both included. False, with
  /// nothing added, if it overlaps another.
  bool insert(uint64_t First, uint64_t Last, T *Value) {
    bool IsFree = true;
    visit(First, Last, 0, [&](Node &N, unsigned I) {
      const uintptr_t Slot = N.load(I);
      IsFree &= !Slot || ((Slot & IsChild) && !N.Children[I]->Ranges);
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

  struct Node {
    uintptr_t load(uint64_t Index) const {
      return Slots[Index % Width].load(std::memory_order_acquire);
    }

    std::atomic<uintptr_t> Slots[Width] = {};
    /// A child stays here while its slot holds a value, or nothing.
    Node *Children[Width] = {};
    /// How many ranges have slots here or below.
    size_t Ranges = 0;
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
  static void visit(Node &N, unsigned Shift, uint64_t First, uint64_t Last,
                    int Change, F &Visit) {
    N.Ranges += Change;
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
      if (!N.Children[I])
        N.Children[I] = new Node;
      if (!Slot)
        N.Slots[I].store(reinterpret_cast<uintptr_t>(N.Children[I]) + IsChild,
                         std::memory_order_release);
      visit(*N.Children[I], Shift - NodeBits, From, To, Change, Visit);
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
      Slot = new Node;
    return *Slot;
  }

  std::atomic<Table *> Root[1 << 16];
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_ADDRESSTREE_H
