//===- ArgumentTraits.h - How each type is passed -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_ARGUMENTTRAITS_H
#define STREAMEXECUTOR_DETAIL_ARGUMENTTRAITS_H

#include "streamexecutor/DeviceMemory.h"

namespace streamexecutor::detail {

/// The kind of a value of which only the size is known.
constexpr uint32_t AnyValue =
    SE_KIND_INTEGER | SE_KIND_FLOAT | SE_KIND_POINTER | SE_KIND_BYTES;

/// One entry of a C++ signature.
struct ArgumentInfo {
  /// One SE_KIND_* bit, or AnyValue.
  uint32_t Kind;
  /// Zero for shared memory.
  uint32_t Bytes;
  /// Set for global memory whose elements are const.
  bool IsReadOnly = false;

  friend bool operator==(ArgumentInfo A, ArgumentInfo B) {
    return A.Kind == B.Kind && A.Bytes == B.Bytes &&
           A.IsReadOnly == B.IsReadOnly;
  }
};

/// Binds to a buffer, a slice, or a pointer to either.
template <typename T> struct GlobalArgument {
  template <typename U, typename = EnableIfViewable<U, T>>
  GlobalArgument(const DeviceRange<U> &Memory) : Range(&getRange(Memory)) {}
  template <typename U, typename = EnableIfViewable<U, T>>
  GlobalArgument(const DeviceRange<U> *Memory) : GlobalArgument(*Memory) {}

  const MemoryRange *Range;
};

template <typename T> struct SharedArgument {
  template <typename U, typename = EnableIfViewable<U, T>>
  SharedArgument(const SharedDeviceMemory<U> &Memory)
      : Bytes(Memory.getByteCount()) {}
  template <typename U, typename = EnableIfViewable<U, T>>
  SharedArgument(const SharedDeviceMemory<U> *Memory)
      : SharedArgument(*Memory) {}

  size_t Bytes;
};

template <typename T> constexpr uint32_t getValueKind() {
  if (std::is_floating_point_v<T>)
    return SE_KIND_FLOAT;
  if (std::is_integral_v<T> || std::is_enum_v<T>)
    return SE_KIND_INTEGER;
  if (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
    return SE_KIND_POINTER;
  return SE_KIND_BYTES;
}

template <typename T> struct ValueTraits {
  static_assert(std::is_trivially_copyable_v<T>,
                "a kernel's value parameters must be trivially copyable");
  using Parameter = const T &;
  static constexpr uint8_t Type = SE_ARGUMENT_VALUE;
  static constexpr ArgumentInfo Info = {getValueKind<T>(), sizeof(T)};
};

template <typename T> struct GlobalTraits {
  using Parameter = GlobalArgument<T>;
  static constexpr uint8_t Type = SE_ARGUMENT_GLOBAL_MEMORY;
  static constexpr ArgumentInfo Info = {SE_KIND_GLOBAL_MEMORY, sizeof(void *),
                                        std::is_const_v<T>};
};

template <typename T> struct SharedTraits {
  using Parameter = SharedArgument<T>;
  static constexpr uint8_t Type = SE_ARGUMENT_SHARED_MEMORY;
  static constexpr ArgumentInfo Info = {SE_KIND_SHARED_MEMORY, 0};
};

/// Looks through one pointer, to find a memory object in \p Pointee.
template <typename T, typename Pointee> struct SelectTraits : ValueTraits<T> {};
template <typename T, typename E>
struct SelectTraits<T, GlobalDeviceMemory<E>> : GlobalTraits<E> {};
template <typename T, typename E>
struct SelectTraits<T, GlobalDeviceMemorySlice<E>> : GlobalTraits<E> {};
template <typename T, typename E>
struct SelectTraits<T, SharedDeviceMemory<E>> : SharedTraits<E> {};

template <typename T>
struct ArgumentTraits
    : SelectTraits<
          std::remove_cv_t<std::remove_reference_t<T>>,
          std::remove_cv_t<std::remove_pointer_t<std::remove_reference_t<T>>>> {
};

/// What a launch takes for a kernel parameter of type T.
template <typename T> using Argument = typename ArgumentTraits<T>::Parameter;

/// The spare element keeps the array from being empty.
template <typename... Ts>
inline constexpr ArgumentInfo SignatureOf[sizeof...(Ts) + 1] = {
    ArgumentTraits<Ts>::Info...};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_ARGUMENTTRAITS_H
