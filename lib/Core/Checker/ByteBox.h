//===- ByteBox.h - The bytes that an access touches -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_BYTEBOX_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_BYTEBOX_H

#include "streamexecutor/PlatformTypes.h"

#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <tuple>

namespace streamexecutor::detail {

/// The bytes from Begin up to End.
struct ByteRun {
  uintptr_t Begin, End;
};

/// A run of bytes or, for a side of a strided copy, rows of them.
struct ByteBox {
  /// The side of \p Copy that starts at \p Begin.
  static ByteBox ofCopy(const SE_Copy &Copy, bool IsSource, uintptr_t Begin);

  /// The first row that ends after \p From, without what lies before that.
  std::optional<ByteRun> findRun(uintptr_t From) const;
  /// The first bytes that both have.
  std::optional<ByteRun> findOverlap(const ByteBox &Other) const;

  /// It may be false although each byte of \p Other is among these.
  bool covers(const ByteBox &Other) const {
    return RowBytes ? getKey() == Other.getKey()
                    : Begin <= Other.Begin && Other.End <= End;
  }
  bool spansAnyOf(const ByteBox &Other) const {
    return Begin < Other.End && Other.Begin < End;
  }
  std::tuple<uintptr_t, uintptr_t, size_t, size_t, size_t, size_t>
  getKey() const {
    return {Begin, End, RowBytes, RowPitch, Rows, PlanePitch};
  }

  uintptr_t Begin, End;
  /// These are zero if there are no gaps.
  size_t RowBytes = 0, RowPitch = 0, Rows = 0, PlanePitch = 0;
};

/// The bytes of a buffer that nothing has written.
class UnwrittenBytes {
public:
  explicit UnwrittenBytes(size_t Bytes) {
    if (Bytes)
      Gaps.push_back({0, Bytes});
  }

  bool isEmpty() const { return Gaps.empty(); }
  void clear() { Gaps.clear(); }

  void write(const ByteBox &Box);
  /// Writes the bytes from \p To on whose counterparts in \p From, a range of
  /// \p Source, have been written. \p Source may be this.
  void copy(const UnwrittenBytes &Source, ByteRun From, uintptr_t To);

  /// The first of them in \p Box.
  std::optional<ByteRun> find(const ByteBox &Box) const;

private:
  /// With more than this, the whole buffer counts as written.
  static constexpr size_t MaxGaps = 4096;

  void write(ByteRun Run);

  /// Sorted, and disjoint.
  llvm::SmallVector<ByteRun, 1> Gaps;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_BYTEBOX_H
