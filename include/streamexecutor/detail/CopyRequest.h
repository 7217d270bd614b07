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

struct CopySide {
  /// Set for memory that the runtime tracks.
  const MemoryRange *Range = nullptr;
  /// Otherwise ordinary host memory. A bare pointer has an unknown size.
  const void *Address = nullptr;
  size_t Bytes = UnknownSize;

  static constexpr size_t UnknownSize = SIZE_MAX;
};

/// How much to copy: everything, a count of elements, or a CopyShape.
struct CopyAmount {
  CopyAmount() = default;
  CopyAmount(size_t Count) : Count(Count), HasCount(true) {}
  CopyAmount(const CopyShape &Shape) : Shape(&Shape) {}

  size_t Count = 0;
  bool HasCount = false;
  const CopyShape *Shape = nullptr;
};

struct CopyRequest {
  SE_CopyDirection Direction;
  CopySide Source;
  CopySide Destination;
  size_t ElementSize;
  CopyAmount Amount;
};

/// Whether Container's elements are contiguous and can be seen as T.
template <typename Container, typename T>
using EnableIfHolds = EnableIfViewable<
    std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>, T>;

/// The host's side of a copy. T is const for a source. With \p Outlives, the
/// memory is used after the call, so a temporary container is refused.
template <typename T, bool Outlives> struct HostSide : CopySide {
  using Element = std::remove_const_t<T>;
  using View = std::conditional_t<std::is_const_v<T>, llvm::ArrayRef<Element>,
                                  llvm::MutableArrayRef<Element>>;
  using Slice = std::conditional_t<std::is_const_v<T>, HostRange<Element>,
                                   MutableRegisteredHostMemorySlice<Element>>;

  HostSide(const Slice &Memory) : CopySide{&getRange(Memory)} {}
  HostSide(RegisteredHostMemory<Element> &Memory)
      : CopySide{&getRange(Memory)} {}
  HostSide(const View &Memory)
      : CopySide{nullptr, Memory.data(), Memory.size() * sizeof(T)} {}

  template <typename P,
            std::enable_if_t<
                std::is_convertible_v<P, T *> && !std::is_array_v<P>, int> = 0>
  HostSide(const P &Pointer) : CopySide{nullptr, static_cast<T *>(Pointer)} {}

  template <typename Container, typename = EnableIfHolds<Container, T>,
            typename = std::enable_if_t<!std::is_base_of_v<
                llvm::ArrayRef<Element>, std::decay_t<Container>>>>
  HostSide(Container &&Memory)
      : CopySide{nullptr, std::data(Memory), std::size(Memory) * sizeof(T)} {
    static_assert(!Outlives || std::is_lvalue_reference_v<Container>,
                  "a temporary would be gone before the stream copies it");
  }

  template <bool Allowed = std::is_const_v<T>,
            typename = std::enable_if_t<Allowed>>
  HostSide(std::initializer_list<Element> Values)
      : CopySide{nullptr, std::data(Values), Values.size() * sizeof(T)} {
    static_assert(Allowed && !Outlives,
                  "a temporary would be gone before the stream copies it");
  }
};

template <typename T, bool Outlives>
using HostSource = NonDeduced<HostSide<const T, Outlives>>;
template <typename T, bool Outlives>
using HostDestination = NonDeduced<HostSide<std::remove_const_t<T>, Outlives>>;

template <typename T> CopySide readFrom(const DeviceRange<T> &Memory) {
  return {&getRange(Memory)};
}

template <typename T> CopySide writeTo(const DeviceRange<T> &Memory) {
  static_assert(!std::is_const_v<T>, "cannot write to const device memory");
  return {&getRange(Memory)};
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_COPYREQUEST_H
