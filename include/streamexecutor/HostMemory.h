//===- HostMemory.h - Host memory pinned for a device ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_HOSTMEMORY_H
#define STREAMEXECUTOR_HOSTMEMORY_H

#include "streamexecutor/detail/MemoryRange.h"

namespace streamexecutor {
namespace detail {

/// Pinned memory or a slice of it. Functions take this to accept both.
template <typename T> class HostRange : public TypedRange<T> {
protected:
  HostRange() = default;
  explicit HostRange(OwnedMemory Range) : TypedRange<T>(std::move(Range)) {}

  T *getAddress() const {
    return static_cast<T *>(detail::getRange(*this).view.Handle);
  }
};

} // namespace detail

template <typename T> class RegisteredHostMemory;

/// Part of a RegisteredHostMemory, which a copy may write.
template <typename T>
class MutableRegisteredHostMemorySlice
    : public detail::Sliceable<MutableRegisteredHostMemorySlice<T>,
                               detail::HostRange<T>> {
  using Base =
      detail::Sliceable<MutableRegisteredHostMemorySlice, detail::HostRange<T>>;

public:
  explicit MutableRegisteredHostMemorySlice(detail::OwnedMemory Range)
      : Base(std::move(Range)) {}
  MutableRegisteredHostMemorySlice(RegisteredHostMemory<T> &Memory)
      : Base(detail::getRange(Memory)) {}

  T *getPointer() const { return this->getAddress(); }
};

/// Part of a RegisteredHostMemory, which a copy may only read.
template <typename T>
class RegisteredHostMemorySlice
    : public detail::Sliceable<RegisteredHostMemorySlice<T>,
                               detail::HostRange<T>> {
  using Base =
      detail::Sliceable<RegisteredHostMemorySlice, detail::HostRange<T>>;

public:
  explicit RegisteredHostMemorySlice(detail::OwnedMemory Range)
      : Base(std::move(Range)) {}
  RegisteredHostMemorySlice(const detail::HostRange<T> &Memory)
      : Base(detail::getRange(Memory)) {}

  const T *getPointer() const { return this->getAddress(); }
};

/// Host memory that a device copies at full speed, without holding up the host.
/// With Capability::PinnedArguments, a kernel takes it for a buffer parameter.
///
/// If it came from Device::registerHostMemory, the memory is the user's: the
/// destructor waits for the copies that use it, after which the memory may be
/// freed and its slices are errors. If it came from Device::allocateHostMemory,
/// it is freed once this object, its slices and its copies are all gone.
template <typename T> class RegisteredHostMemory : public detail::HostRange<T> {
public:
  RegisteredHostMemory() = default;
  explicit RegisteredHostMemory(detail::OwnedMemory Range)
      : detail::HostRange<T>(std::move(Range)) {}
  RegisteredHostMemory(RegisteredHostMemory &&) noexcept = default;
  RegisteredHostMemory &operator=(RegisteredHostMemory &&Other) noexcept {
    RegisteredHostMemory Old(std::move(Other));
    std::swap(detail::getMutableRange(*this), detail::getMutableRange(Old));
    return *this;
  }
  ~RegisteredHostMemory() { se_memory_unregister(&detail::getRange(*this)); }

  T *getPointer() { return this->getAddress(); }
  const T *getPointer() const { return this->getAddress(); }

  MutableRegisteredHostMemorySlice<T> asSlice() { return *this; }
  RegisteredHostMemorySlice<T> asSlice() const { return *this; }
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_HOSTMEMORY_H
