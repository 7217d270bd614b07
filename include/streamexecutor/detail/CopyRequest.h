//===- CopyRequest.h - One form for every copy ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Copies take many types on each side. These parameter types reduce them all
/// to one untyped request, so that each public function is a single line.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_COPYREQUEST_H
#define STREAMEXECUTOR_DETAIL_COPYREQUEST_H

#include "streamexecutor/CopyShape.h"
#include "streamexecutor/DeviceMemory.h"
#include "streamexecutor/HostMemory.h"
#include "streamexecutor/SourceLocation.h"
#include "llvm/ADT/ArrayRef.h"

namespace streamexecutor::detail {

/// Memory that the runtime tracks.
inline se_copy_side makeSide(const se_memory &Range) {
  return {&Range, nullptr, 0};
}

/// How much to copy: everything, a count of elements, or a CopyShape.
struct CopyAmount {
  CopyAmount() = default;
  CopyAmount(size_t Count) : Shape{Count, 1, 1, 0, 0, 0, 0}, IsGiven(true) {}
  CopyAmount(const CopyShape &Box)
      : Shape{Box.Extent.Width,
              Box.Extent.Height,
              Box.Extent.Depth,
              Box.Source.ElementsPerRow,
              Box.Source.RowsPerPlane,
              Box.Destination.ElementsPerRow,
              Box.Destination.RowsPerPlane},
        IsGiven(true) {}

  se_copy_shape Shape = {};
  bool IsGiven = false;
};

/// The result points into \p Amount.
inline se_copy makeCopy(SE_CopyDirection Direction, se_copy_side Source,
                        se_copy_side Destination, size_t ElementSize,
                        const CopyAmount &Amount) {
  return {sizeof(se_copy), Direction,
          Source,          Destination,
          ElementSize,     Amount.IsGiven ? &Amount.Shape : nullptr};
}

/// Whether Container's elements are contiguous and can be seen as T.
template <typename Container, typename T>
using EnableIfHolds = EnableIfViewable<
    std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>, T>;

/// The host's side of a copy. T is const for a source. With \p Outlives, the
/// memory is used after the call, so a temporary container is refused.
template <typename T, bool Outlives> struct HostSide : se_copy_side {
  using Element = std::remove_const_t<T>;
  using View = std::conditional_t<std::is_const_v<T>, llvm::ArrayRef<Element>,
                                  llvm::MutableArrayRef<Element>>;
  using Slice = std::conditional_t<std::is_const_v<T>, HostRange<Element>,
                                   MutableRegisteredHostMemorySlice<Element>>;

  HostSide(const Slice &Memory) : se_copy_side(makeSide(getRange(Memory))) {}
  HostSide(RegisteredHostMemory<Element> &Memory)
      : se_copy_side(makeSide(getRange(Memory))) {}
  HostSide(const View &Memory)
      : se_copy_side{nullptr, Memory.data(), Memory.size() * sizeof(T)} {}

  template <typename P,
            std::enable_if_t<
                std::is_convertible_v<P, T *> && !std::is_array_v<P>, int> = 0>
  HostSide(const P &Pointer)
      : se_copy_side{nullptr, static_cast<T *>(Pointer), SE_UNKNOWN_SIZE} {}

  template <typename Container, typename = EnableIfHolds<Container, T>,
            typename = std::enable_if_t<!std::is_base_of_v<
                llvm::ArrayRef<Element>, std::decay_t<Container>>>>
  HostSide(Container &&Memory)
      : se_copy_side{nullptr, std::data(Memory),
                     std::size(Memory) * sizeof(T)} {
    static_assert(!Outlives || std::is_lvalue_reference_v<Container>,
                  "a temporary would be gone before the stream copies it");
  }

  template <bool Allowed = std::is_const_v<T>,
            typename = std::enable_if_t<Allowed>>
  HostSide(std::initializer_list<Element> Values)
      : se_copy_side{nullptr, std::data(Values), Values.size() * sizeof(T)} {
    static_assert(Allowed && !Outlives,
                  "a temporary would be gone before the stream copies it");
  }
};

template <typename T, bool Outlives>
using HostSource = NonDeduced<HostSide<const T, Outlives>>;
template <typename T, bool Outlives>
using HostDestination = NonDeduced<HostSide<std::remove_const_t<T>, Outlives>>;

template <typename T> se_copy_side readFrom(const DeviceRange<T> &Memory) {
  return makeSide(getRange(Memory));
}

template <typename T> se_copy_side writeTo(const DeviceRange<T> &Memory) {
  static_assert(!std::is_const_v<T>, "cannot write to const device memory");
  return makeSide(getRange(Memory));
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_COPYREQUEST_H
