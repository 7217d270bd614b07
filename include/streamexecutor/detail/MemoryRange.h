//===- MemoryRange.h - The untyped part of memory -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_MEMORYRANGE_H
#define STREAMEXECUTOR_DETAIL_MEMORYRANGE_H

#include "streamexecutor-c/Check.h"
#include "streamexecutor-c/Memory.h"
#include "streamexecutor/detail/Counted.h"

#include <cstddef>
#include <cstdint>

namespace streamexecutor::detail {

template <typename T> struct TypeIdentity { using Type = T; };
/// Keeps a parameter out of template argument deduction.
template <typename T> using NonDeduced = typename TypeIdentity<T>::Type;

/// A count of bytes that saturates, so that a limit refuses it.
constexpr size_t countBytes(size_t Count, size_t ElementSize) {
  return Count > SIZE_MAX / ElementSize ? SIZE_MAX : Count * ElementSize;
}

/// Part of a buffer, which it keeps alive. A range that was cut out of bounds
/// refers to a buffer that holds only the error.
struct OwnedMemory : se_memory {
  OwnedMemory() : se_memory() {}
  /// Takes over \p Memory.
  explicit OwnedMemory(const se_memory &Memory) : se_memory(Memory) {}
  OwnedMemory(const OwnedMemory &Other) : se_memory(Other) {
    se_retain(buffer);
  }
  OwnedMemory(OwnedMemory &&Other) noexcept
      : se_memory(std::exchange<se_memory>(Other, {})) {}
  OwnedMemory &operator=(OwnedMemory Other) noexcept {
    std::swap<se_memory>(*this, Other);
    return *this;
  }
  ~OwnedMemory() {
    if (buffer)
      se_release(buffer);
  }

  /// Counts are in elements of \p Size bytes.
  OwnedMemory slice(size_t Size, size_t Drop, size_t Take) const {
    OwnedMemory Part;
    ignore(se_memory_slice(this, Size, Drop, Take, &Part));
    return Part;
  }
  OwnedMemory drop(size_t Size, size_t Front, size_t Back) const {
    OwnedMemory Part;
    ignore(se_memory_drop(this, Size, Front, Back, &Part));
    return Part;
  }

  /// Null if the range is in error.
  void *getAddress() const {
    void *Address = nullptr;
    ignore(se_memory_get_address(this, &Address));
    return Address;
  }
  /// The view's handle, which the user may then pass as an address.
  void *const &exposeHandle() const {
    getAddress();
    return view.Handle;
  }
};

/// Stands for whatever lies at \p Address.
constexpr se_memory atAddress(const void *Address, size_t Bytes) {
  return {{const_cast<void *>(Address), 0, Bytes}, SE_BY_ADDRESS, nullptr};
}

/// Tells the checker, if it is on, where this thread's next buffer is made.
inline void announceBuffer(SourceLocation Where) {
  static const bool IsChecking = se_check_is_on();
  if (LLVM_UNLIKELY(IsChecking)) {
    const se_site Site = makeSite(nullptr, Where);
    se_check_set_site(&Site);
  }
}

/// Calls a function that gives a range through its last parameter.
template <typename MemoryT, typename F, typename... Ts>
Expected<MemoryT> createMemory(const char *Operation, SourceLocation Where,
                               F *Function, Ts... Arguments) {
  announceBuffer(Where);
  OwnedMemory Range;
  if (Error E = importError(Function(Arguments..., &Range), Operation, Where))
    return E;
  return MemoryT(std::move(Range));
}

template <typename T> class TypedRange;

template <typename T> const OwnedMemory &getRange(const TypedRange<T> &Memory) {
  return Memory.Range;
}

template <typename T> OwnedMemory &getMutableRange(TypedRange<T> &Memory) {
  return const_cast<OwnedMemory &>(getRange(Memory));
}

/// What buffers and slices of T have in common.
template <typename T> class TypedRange {
public:
  using ElementTy = T;

  size_t getElementCount() const { return Range.view.Bytes / sizeof(T); }
  size_t getByteCount() const { return Range.view.Bytes; }

protected:
  TypedRange() = default;
  explicit TypedRange(OwnedMemory Range) : Range(std::move(Range)) {}

private:
  friend const OwnedMemory &getRange<T>(const TypedRange &);

  OwnedMemory Range;
};

/// Adds the operations of a slice to \p RangeT.
template <typename SliceT, typename RangeT> class Sliceable : public RangeT {
public:
  /// Where the slice starts in its buffer.
  size_t getElementOffset() const {
    const size_t Offset = getRange(*this).offset;
    return Offset == SE_BY_ADDRESS ? 0 : Offset / Size;
  }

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
  explicit Sliceable(OwnedMemory Range) : RangeT(std::move(Range)) {}

private:
  static constexpr size_t Size = sizeof(typename RangeT::ElementTy);
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_MEMORYRANGE_H
