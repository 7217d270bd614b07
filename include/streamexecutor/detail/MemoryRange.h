//===- MemoryRange.h - The untyped part of memory -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_MEMORYRANGE_H
#define STREAMEXECUTOR_DETAIL_MEMORYRANGE_H

#include "streamexecutor/PlatformTypes.h"
#include "streamexecutor/detail/Ref.h"

#include <cstddef>
#include <cstdint>

namespace streamexecutor::detail {

class Buffer;

template <typename T> struct TypeIdentity { using Type = T; };
/// Keeps a parameter out of template argument deduction.
template <typename T> using NonDeduced = typename TypeIdentity<T>::Type;

/// A count of bytes that saturates, so that a limit refuses it.
constexpr size_t countBytes(size_t Count, size_t ElementSize) {
  return Count > SIZE_MAX / ElementSize ? SIZE_MAX : Count * ElementSize;
}

/// Part of a buffer, which it keeps alive. A range that was cut out of bounds
/// refers to a buffer that holds only the error.
struct MemoryRange {
  SE_Memory View = {nullptr, 0, 0};
  size_t ByteOffset = 0;
  Ref<Buffer> Base;

  MemoryRange() = default;
  MemoryRange(const MemoryRange &) = default;
  MemoryRange &operator=(const MemoryRange &) = default;
  MemoryRange(MemoryRange &&Other) noexcept
      : View(std::exchange(Other.View, {})),
        ByteOffset(std::exchange(Other.ByteOffset, 0)),
        Base(std::move(Other.Base)) {}
  MemoryRange &operator=(MemoryRange &&Other) noexcept {
    View = std::exchange(Other.View, {});
    ByteOffset = std::exchange(Other.ByteOffset, 0);
    Base = std::move(Other.Base);
    return *this;
  }

  /// Counts are in elements of \p Size bytes.
  MemoryRange slice(size_t Size, size_t Drop, size_t Take) const;
  MemoryRange drop(size_t Size, size_t Front, size_t Back) const;
};

template <typename T> class TypedRange;

template <typename T> const MemoryRange &getRange(const TypedRange<T> &Memory) {
  return Memory.Range;
}

/// What buffers and slices of T have in common.
template <typename T> class TypedRange {
public:
  using ElementTy = T;

  size_t getElementCount() const { return Range.View.Bytes / sizeof(T); }
  size_t getByteCount() const { return Range.View.Bytes; }

protected:
  TypedRange() = default;
  explicit TypedRange(MemoryRange Range) : Range(std::move(Range)) {}

private:
  friend const MemoryRange &getRange<T>(const TypedRange &);

  MemoryRange Range;
};

/// Adds the operations of a slice to \p RangeT.
template <typename SliceT, typename RangeT> class Sliceable : public RangeT {
public:
  /// Where the slice starts in its buffer.
  size_t getElementOffset() const { return getRange(*this).ByteOffset / Size; }

  /// Drops elements from the front. A slice that is out of range is an error
  /// where it is used.
  SliceT slice(size_t DropCount) const {
    return SliceT(getRange(*this).drop(Size, DropCount, 0));
  }
  SliceT slice(size_t DropCount, size_t TakeCount) const {
    return SliceT(getRange(*this).slice(Size, DropCount, TakeCount));
  }
  SliceT drop_back(size_t DropCount) const {
    return SliceT(getRange(*this).drop(Size, 0, DropCount));
  }

protected:
  Sliceable() = default;
  explicit Sliceable(MemoryRange Range) : RangeT(std::move(Range)) {}

private:
  static constexpr size_t Size = sizeof(typename RangeT::ElementTy);
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_MEMORYRANGE_H
