//===- DeviceMemory.h - Global and shared device memory -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DEVICEMEMORY_H
#define STREAMEXECUTOR_DEVICEMEMORY_H

#include "streamexecutor/Error.h"
#include "streamexecutor/detail/MemoryRange.h"

#include <type_traits>

namespace streamexecutor {
namespace detail {

/// A buffer or a slice of device memory. Functions take this to accept both.
template <typename T> class DeviceRange : public TypedRange<T> {
protected:
  DeviceRange() = default;
  explicit DeviceRange(MemoryRange Range) : TypedRange<T>(std::move(Range)) {}
};

/// Whether elements of type From may be seen as To: the same, or made const.
template <typename From, typename To>
using EnableIfViewable = std::enable_if_t<std::is_same_v<From, To> ||
                                          std::is_same_v<const From, To>>;

/// Gives a range its public type.
template <typename MemoryT>
Expected<MemoryT> castMemory(Expected<MemoryRange> Range) {
  if (!Range)
    return Range.takeError();
  return MemoryT(std::move(*Range));
}
} // namespace detail

/// Part of a GlobalDeviceMemory. It is copyable, and keeps the buffer alive.
template <typename T>
class GlobalDeviceMemorySlice
    : public detail::Sliceable<GlobalDeviceMemorySlice<T>,
                               detail::DeviceRange<T>> {
  using Base =
      detail::Sliceable<GlobalDeviceMemorySlice, detail::DeviceRange<T>>;

public:
  GlobalDeviceMemorySlice() = default;
  explicit GlobalDeviceMemorySlice(detail::MemoryRange Range)
      : Base(std::move(Range)) {}

  template <typename U, typename = detail::EnableIfViewable<U, T>>
  GlobalDeviceMemorySlice(const detail::DeviceRange<U> &Memory)
      : Base(detail::getRange(Memory)) {}

  template <typename U, typename = detail::EnableIfViewable<U, T>>
  GlobalDeviceMemorySlice(const detail::DeviceRange<U> &Memory,
                          size_t ElementOffset, size_t ElementCount)
      : Base(detail::getRange(Memory).slice(sizeof(T), ElementOffset,
                                            ElementCount)) {}
};

/// An array in a device's memory. The memory is freed once this object, its
/// slices and the work queued on it are all gone.
template <typename T> class GlobalDeviceMemory : public detail::DeviceRange<T> {
  static_assert(std::is_trivially_copyable_v<T>,
                "device memory holds only trivially copyable types");

public:
  GlobalDeviceMemory() = default;
  explicit GlobalDeviceMemory(detail::MemoryRange Range)
      : detail::DeviceRange<T>(std::move(Range)) {}
  GlobalDeviceMemory(GlobalDeviceMemory &&) noexcept = default;
  GlobalDeviceMemory &operator=(GlobalDeviceMemory &&) noexcept = default;

  /// The platform's handle: an address on CUDA and the host, a cl_mem on
  /// OpenCL. It is null for an empty buffer.
  const void *getHandle() const { return detail::getRange(*this).View.Handle; }
  const void *const *getHandleAddress() const {
    return &detail::getRange(*this).View.Handle;
  }

  GlobalDeviceMemorySlice<T> asSlice() const { return *this; }
};

/// The size of an array in each block's shared memory. A launch's shared
/// arguments lie back to back, so list the most aligned first.
template <typename T> class SharedDeviceMemory {
public:
  using ElementTy = T;

  static SharedDeviceMemory makeFromElementCount(size_t ElementCount) {
    return SharedDeviceMemory(ElementCount);
  }

  size_t getElementCount() const { return ElementCount; }
  size_t getByteCount() const {
    return detail::countBytes(ElementCount, sizeof(T));
  }

private:
  explicit SharedDeviceMemory(size_t ElementCount)
      : ElementCount(ElementCount) {}

  size_t ElementCount;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_DEVICEMEMORY_H
