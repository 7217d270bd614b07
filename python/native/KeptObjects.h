//===- KeptObjects.h - The objects that queued work uses --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_KEPTOBJECTS_H
#define STREAMEXECUTOR_PYTHON_NATIVE_KEPTOBJECTS_H

#include "Interpreter.h"

#include <unordered_map>
#include <vector>

namespace streamexecutor::python {

/// One stream's references to the objects that its work uses. Work is numbered
/// in batches, so that launching with the same arrays again costs a look-up,
/// and progress need only be asked about when many new ones have come.
class KeptObjects {
public:
  using Batch = uint64_t;

  /// Says that work which has been queued uses \p Source, whose memory is at
  /// \p Address. If that is new, what `Retain()` gives is kept with it.
  template <typename F>
  void keep(nb::handle Source, const void *Address, size_t Bytes, F Retain) {
    const Key Used = {Source.ptr(), Address};
    // The top bits of the product depend on all those of the address.
    Recent &Slot =
        Seen[HashKey()(Used) * 0x9E3779B97F4A7C15 >> (64 - SeenBits)];
    if (Slot.Used == Used && Slot.In == Current)
      return;
    Slot = {Used, Current};
    if (const auto Found = Entries.find(Used); Found != Entries.end()) {
      Found->second.LastUse = Current;
      return;
    }
    nb::object Export = Retain();
    Entries.try_emplace(Used,
                        Entry{nb::borrow(Source), std::move(Export), Current});
    ++NewObjects;
    NewBytes += Bytes;
  }

  bool isEmpty() const { return Entries.empty(); }
  bool isBatchFull() const {
    return NewObjects >= MinBatchObjects + Entries.size() / 4 ||
           NewBytes >= MaxBatchBytes;
  }

  /// Returns the batch that holds all work so far.
  Batch endBatch() {
    NewObjects = NewBytes = 0;
    return Current++;
  }

  /// Lets go of what no work after \p Done uses. That may run any Python.
  void release(Batch Done) {
    std::vector<Entry> Released;
    for (auto I = Entries.begin(); I != Entries.end();) {
      if (I->second.LastUse > Done) {
        ++I;
        continue;
      }
      Released.push_back(std::move(I->second));
      I = Entries.erase(I);
    }
  }

private:
  static constexpr size_t MinBatchObjects = 64, MaxBatchBytes = 64 << 20;

  using Key = std::pair<const PyObject *, const void *>;
  struct HashKey {
    size_t operator()(const Key &K) const noexcept {
      return reinterpret_cast<uintptr_t>(K.first);
    }
  };
  struct Entry {
    nb::object Source, Export;
    Batch LastUse = 0;
  };

  struct Recent {
    Key Used;
    Batch In = 0;
  };
  static constexpr int SeenBits = 6;

  std::unordered_map<Key, Entry, HashKey> Entries;
  /// Some of the entries that the current batch has used, for a quick answer.
  Recent Seen[1 << SeenBits];
  Batch Current = 1;
  size_t NewObjects = 0, NewBytes = 0;
};

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_KEPTOBJECTS_H
