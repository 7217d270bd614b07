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

namespace streamexecutor {

/// A kernel whose arguments are checked against its code at each launch.
class DynamicKernel : public KernelBase {
public:
  using KernelBase::KernelBase;
  DynamicKernel() = default;
  /// Forgets a kernel's type.
  template <typename... Ts>
  DynamicKernel(Kernel<Ts...> &&Typed) : KernelBase(std::move(Typed)) {}
};

namespace detail {
/// A typed kernel converts only as an rvalue, and so does not pass.
template <typename KernelT>
using EnableIfDynamic = std::enable_if_t<
    std::is_convertible_v<const KernelT &, const DynamicKernel &>, int>;
} // namespace detail

/// A launch's arguments, put together at run time. The list keeps a copy of
/// each value and a reference to each buffer. It may be changed as soon as a
/// launch has returned, and launched again.
class KernelArgumentList : public PackedKernelArgumentArrayBase {
public:
  KernelArgumentList() { describe(); }
  KernelArgumentList(const KernelArgumentList &Other)
      : PackedKernelArgumentArrayBase(Other) {
    if (Other.Impl.get())
      create(Other.Impl.get());
    describe();
  }
  KernelArgumentList(KernelArgumentList &&Other) noexcept
      : Impl(std::move(Other.Impl)) {
    describe();
    Other.describe();
  }
  KernelArgumentList &operator=(KernelArgumentList Other) noexcept {
    Impl = std::move(Other.Impl);
    describe();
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
    if (!Impl.get())
      create(nullptr);
    detail::ignore(
        se_argument_list_set(Impl.get(), Index, Type, Address, Size));
    describe();
    return *this;
  }

  void create(const se_argument_list *Original) {
    se_argument_list *Made = nullptr;
    detail::ignore(se_argument_list_create(Original, &Made));
    Impl = detail::Counted(Made);
  }

  void describe() {
    Described = {};
    Described.packed.StructSize = sizeof(SE_Arguments);
    if (Impl.get())
      detail::ignore(se_argument_list_describe(Impl.get(), &Described));
  }

  /// Null while the list is empty.
  detail::Counted<se_argument_list> Impl;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_DYNAMICKERNEL_H
