//===- DynamicKernel.h - Signatures known only at run time ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DYNAMICKERNEL_H
#define STREAMEXECUTOR_DYNAMICKERNEL_H

#include "streamexecutor/Kernel.h"
#include "streamexecutor/PackedKernelArgumentArray.h"

#include <cstring>
#include <memory>
#include <vector>

namespace streamexecutor {

/// A kernel whose arguments are checked against its code at each launch.
class DynamicKernel : public KernelBase {
public:
  using KernelBase::KernelBase;
};

/// A launch's arguments, put together at run time. The list keeps a copy of
/// each value and a reference to each buffer. It may be changed as soon as a
/// launch has returned, and launched again.
class KernelArgumentList : public PackedKernelArgumentArrayBase {
public:
  KernelArgumentList();
  KernelArgumentList(const KernelArgumentList &Other);
  KernelArgumentList(KernelArgumentList &&Other) noexcept;
  KernelArgumentList &operator=(KernelArgumentList Other) noexcept;
  ~KernelArgumentList();

  /// Appends a value, a buffer, a slice or a SharedDeviceMemory. A value is not
  /// converted: its type must be the parameter's.
  template <typename T> KernelArgumentList &add(const T &Argument) {
    return set(getArgumentCount(), Argument);
  }

  /// Appends a value with no C++ type. It fits any value parameter of its size.
  KernelArgumentList &addBytes(const void *Data, size_t Bytes) {
    return setBytes(getArgumentCount(), Data, Bytes);
  }

  /// Replaces an argument, or appends one if \p Index is the count. An index
  /// beyond that is an error at the launch.
  template <typename T>
  KernelArgumentList &set(size_t Index, const T &Argument) {
    const PackedKernelArgumentArray<T> One(Argument);
    constexpr detail::ArgumentInfo Info = detail::ArgumentTraits<T>::Info;
    if constexpr (detail::ArgumentTraits<T>::Type == SE_ARGUMENT_VALUE)
      if (Index < getArgumentCount() && Signature[Index] == Info) {
        std::memmove(const_cast<void *>(getAddress(Index)), One.getAddress(0),
                     Info.Bytes);
        return *this;
      }
    return store(Index, Info, One.getAddress(0), One.getSize(0));
  }

  KernelArgumentList &setBytes(size_t Index, const void *Data, size_t Bytes) {
    return store(Index, {detail::AnyValue, 0}, Data, Bytes);
  }

  void clear() { *this = KernelArgumentList(); }

private:
  friend class Stream;
  struct Storage;

  /// Takes an argument as a PackedKernelArgumentArray describes it.
  KernelArgumentList &store(size_t Index, detail::ArgumentInfo Info,
                            const void *Address, size_t Size);
  void pointAtStorage();
  /// Compares the list with a kernel's parameters, unless neither has changed.
  Error check(const detail::KernelImpl &Kernel) const;

  std::unique_ptr<Storage> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_DYNAMICKERNEL_H
