//===- DynamicKernel.h - Signatures known only at run time ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DYNAMICKERNEL_H
#define STREAMEXECUTOR_DYNAMICKERNEL_H

#include "streamexecutor/Kernel.h"
#include "streamexecutor/PackedKernelArgumentArray.h"

#include "streamexecutor/detail/ArgumentStorage.h"
#include <cstring>
#include <memory>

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
  KernelArgumentList() { pointAtStorage(); }
  KernelArgumentList(const KernelArgumentList &Other)
      : PackedKernelArgumentArrayBase(Other) {
    if (Other.Storage)
      Storage = std::make_unique<detail::ArgumentStorage>(*Other.Storage);
    pointAtStorage();
  }
  KernelArgumentList(KernelArgumentList &&Other) noexcept
      : Storage(std::move(Other.Storage)) {
    pointAtStorage();
    Other.pointAtStorage();
  }
  KernelArgumentList &operator=(KernelArgumentList Other) noexcept {
    std::swap(Storage, Other.Storage);
    pointAtStorage();
    return *this;
  }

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
    constexpr se_argument_type Info = detail::ArgumentTraits<T>::Info;
    if constexpr (detail::ArgumentTraits<T>::Type == SE_ARGUMENT_VALUE)
      if (Index < getArgumentCount() &&
          detail::isSameType(Described.types[Index], Info)) {
        std::memmove(const_cast<void *>(getAddress(Index)), One.getAddress(0),
                     Info.bytes);
        return *this;
      }
    return store(Index, Info, One.getAddress(0), One.getSize(0));
  }

  KernelArgumentList &setBytes(size_t Index, const void *Data, size_t Bytes) {
    return store(Index, {SE_KIND_ANY_VALUE, 0, false}, Data, Bytes);
  }

  void clear() { *this = KernelArgumentList(); }

private:
  friend class Stream;
  KernelArgumentList &store(size_t Index, se_argument_type Type,
                            const void *Address, size_t Size) {
    if (!Storage)
      Storage = std::make_unique<detail::ArgumentStorage>();
    Storage->store(Index, Type, Address, Size);
    pointAtStorage();
    return *this;
  }

  void pointAtStorage() {
    Described = Storage ? Storage->describe() : se_arguments();
    Described.packed.StructSize = sizeof(SE_Arguments);
  }

  se_error *launch(se_stream *On, const DynamicKernel &K,
                   const se_launch_config &Config) const {
    if (LLVM_LIKELY(Storage && Storage->fits(toC(K), K.Id)))
      return se_launch_prechecked(On, toC(K), &Config, &Described);
    if (Storage && !Storage->getMisuse().empty())
      return se_stream_fail(On,
                            se_error_create(SE_ERROR_INVALID_ARGUMENT,
                                            Storage->getMisuse().c_str()),
                            &Config.site);
    return se_launch_typed(On, toC(K), &Config, &Described);
  }

  std::unique_ptr<detail::ArgumentStorage> Storage;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_DYNAMICKERNEL_H
