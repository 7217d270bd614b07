//===- DeviceMemory.h - Global and shared device memory -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DEVICEMEMORY_H
#define STREAMEXECUTOR_DEVICEMEMORY_H

#include "streamexecutor/BitwiseCopyable.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/detail/MemoryRange.h"

#include <type_traits>

namespace streamexecutor {

template <typename T> class GlobalDeviceMemorySlice;

namespace detail {

/// A buffer or a slice of device memory. Functions take this to accept both.
template <typename T> class DeviceRange : public TypedRange<T> {
public:
  /// The address of the first element, as Stream's functions by address take
  /// it. It is null for an empty buffer, and for a slice that is in error. It
  /// is foreign if the memory is borrowed, or a module's variable.
  T *getAddress() const {
    return static_cast<T *>(getRange(*this).getAddress());
  }

  /// Sees the same bytes as elements of another type. They must be a whole
  /// number of them, and aligned.
  template <typename U>
  Expected<GlobalDeviceMemorySlice<U>>
  viewAs(SourceLocation Where = SourceLocation::current()) const {
    static_assert(detail::CopiesBitwise<U>,
                  "device memory holds only trivially copyable types; see "
                  "IsBitwiseCopyable");
    static_assert(std::is_const_v<U> || !std::is_const_v<T>,
                  "a view of const memory must be const");
    if (Error E = importError(
            se_memory_check_elements(&getRange(*this), sizeof(U), alignof(U)),
            "viewAs", Where))
      return E;
    return GlobalDeviceMemorySlice<U>(getRange(*this));
  }

protected:
  DeviceRange() = default;
  explicit DeviceRange(OwnedMemory Range) : TypedRange<T>(std::move(Range)) {}
};

/// Whether elements of type From may be seen as To: the same, made const, or
/// void.
template <typename From, typename To>
using EnableIfViewable = std::enable_if_t<
    std::is_same_v<From, To> || std::is_same_v<const From, To> ||
    (std::is_void_v<To> && std::is_convertible_v<From *, To *>)>;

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
  explicit GlobalDeviceMemorySlice(detail::OwnedMemory Range)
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
/// slices and the work queued on it are all gone. In a kernel's signature, T
/// may be void, for a buffer of any type.
template <typename T> class GlobalDeviceMemory : public detail::DeviceRange<T> {
  static_assert(std::is_void_v<T> || detail::CopiesBitwise<T>,
                "device memory holds only trivially copyable types; see "
                "IsBitwiseCopyable");

public:
  GlobalDeviceMemory() = default;
  explicit GlobalDeviceMemory(detail::OwnedMemory Range)
      : detail::DeviceRange<T>(std::move(Range)) {}
  GlobalDeviceMemory(GlobalDeviceMemory &&) noexcept = default;
  GlobalDeviceMemory &operator=(GlobalDeviceMemory &&) noexcept = default;

  /// The platform's handle: an address on CUDA and the host, a cl_mem on
  /// OpenCL. It is null for an empty buffer.
  const void *getHandle() const {
    return detail::getRange(*this).exposeHandle();
  }
  const void *const *getHandleAddress() const {
    return &detail::getRange(*this).exposeHandle();
  }

  GlobalDeviceMemorySlice<T> asSlice() const { return *this; }
};

/// A bare address, for use wherever a buffer or a slice is taken. It owns
/// nothing. An address inside one of the runtime's allocations stands for that
/// buffer. Any other is foreign: it passes through unchecked, and its memory
/// must outlive the work.
template <typename T> class DevicePointer : public detail::DeviceRange<T> {
public:
  /// A copy or a fill needs the count, and so does a host kernel's array.
  explicit DevicePointer(T *Address, size_t ElementCount = SE_UNKNOWN_SIZE)
      : detail::DeviceRange<T>(detail::OwnedMemory(detail::atAddress(
            Address, detail::countBytes(ElementCount, sizeof(T))))) {}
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
