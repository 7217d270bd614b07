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
  /// \p Address. \p Export may be null.
  void keep(nb::handle Source, nb::handle Export, const void *Address,
            size_t Bytes) {
    const auto [Found, IsNew] = Entries.try_emplace({Source.ptr(), Address});
    Entry &Kept = Found->second;
    Kept.LastUse = Current;
    if (!IsNew)
      return;
    Kept.Source = nb::borrow(Source);
    Kept.Export = nb::borrow(Export);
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

  std::unordered_map<Key, Entry, HashKey> Entries;
  Batch Current = 1;
  size_t NewObjects = 0, NewBytes = 0;
};

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_KEPTOBJECTS_H
