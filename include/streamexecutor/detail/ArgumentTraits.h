//===- ArgumentTraits.h - How each type is passed -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_ARGUMENTTRAITS_H
#define STREAMEXECUTOR_DETAIL_ARGUMENTTRAITS_H

#include "streamexecutor-c/Bindings.h"
#include "streamexecutor/DeviceMemory.h"
#include "streamexecutor/HostMemory.h"

namespace streamexecutor::detail {

inline bool isSameType(se_argument_type A, se_argument_type B) {
  return A.kind == B.kind && A.bytes == B.bytes &&
         A.is_read_only == B.is_read_only;
}

/// Whether a value of \p Type may be a raw pointer, or a tensor map, which
/// starts with its tensor's address. Any struct of a map's size is taken for
/// one, which at worst keeps a buffer for longer.
constexpr bool mayStartWithAddress(se_argument_type Type) {
  return Type.bytes == sizeof(void *)
             ? Type.kind & SE_KIND_POINTER
             : Type.bytes == sizeof(SE_TensorMap) && Type.kind & SE_KIND_BYTES;
}

inline constexpr se_memory NullMemory = atAddress(nullptr, 0);

/// Binds to a buffer, a slice, a pointer to either, pinned memory, or nullptr.
template <typename T> struct GlobalArgument {
  template <typename U, typename = EnableIfViewable<U, T>>
  GlobalArgument(const DeviceRange<U> &Memory) : Range(&getRange(Memory)) {}
  template <typename U, typename = EnableIfViewable<U, T>>
  GlobalArgument(const DeviceRange<U> *Memory) : GlobalArgument(*Memory) {}

  template <typename U, typename = EnableIfViewable<U, T>>
  GlobalArgument(const RegisteredHostMemory<U> &Memory)
      : Range(&getRange(Memory)) {}
  template <typename U, typename = EnableIfViewable<U, T>>
  GlobalArgument(const MutableRegisteredHostMemorySlice<U> &Memory)
      : Range(&getRange(Memory)) {}
  template <typename U, typename = EnableIfViewable<const U, T>>
  GlobalArgument(const RegisteredHostMemorySlice<U> &Memory)
      : Range(&getRange(Memory)) {}
  GlobalArgument(std::nullptr_t) : Range(&NullMemory) {}

  const se_memory *Range;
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

/// A class may be a vector or a number, as float4 and __half are, so nothing is
/// stated of it.
template <typename T> constexpr SE_ElementType getElementType() {
  if constexpr (std::is_floating_point_v<T>)
    return {SE_ELEMENT_FLOAT, sizeof(T)};
  else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
    return {SE_ELEMENT_INTEGER, sizeof(T)};
  else
    return {};
}

template <typename T> struct ValueTraits {
  static_assert(CopiesBitwise<T>,
                "a kernel's value parameters must be trivially copyable; "
                "see IsBitwiseCopyable");
  using Parameter = const T &;
  using Element =
      std::conditional_t<std::is_pointer_v<T>, std::remove_pointer_t<T>, void>;
  static constexpr uint8_t Type = SE_ARGUMENT_VALUE;
  static constexpr se_argument_type Info = {getValueKind<T>(), sizeof(T),
                                            false};
};

template <typename T> struct GlobalTraits {
  using Parameter = GlobalArgument<T>;
  using Element = T;
  static constexpr uint8_t Type = SE_ARGUMENT_GLOBAL_MEMORY;
  static constexpr se_argument_type Info = {SE_KIND_GLOBAL_MEMORY,
                                            sizeof(void *), std::is_const_v<T>};
};

template <typename T> struct SharedTraits {
  using Parameter = SharedArgument<T>;
  using Element = T;
  static constexpr uint8_t Type = SE_ARGUMENT_SHARED_MEMORY;
  static constexpr se_argument_type Info = {SE_KIND_SHARED_MEMORY, 0, false};
};

/// Looks through one pointer, to find a memory object in \p Pointee.
template <typename T, typename Pointee> struct SelectTraits : ValueTraits<T> {};
template <typename T, typename E>
struct SelectTraits<T, GlobalDeviceMemory<E>> : GlobalTraits<E> {};
template <typename T, typename E>
struct SelectTraits<T, GlobalDeviceMemorySlice<E>> : GlobalTraits<E> {};
template <typename T, typename E>
struct SelectTraits<T, DevicePointer<E>> : GlobalTraits<E> {};
template <typename E>
struct SelectTraits<RegisteredHostMemory<E>, RegisteredHostMemory<E>>
    : GlobalTraits<E> {};
template <typename E>
struct SelectTraits<MutableRegisteredHostMemorySlice<E>,
                    MutableRegisteredHostMemorySlice<E>> : GlobalTraits<E> {};
template <typename E>
struct SelectTraits<RegisteredHostMemorySlice<E>, RegisteredHostMemorySlice<E>>
    : GlobalTraits<const E> {};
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
inline constexpr se_argument_type SignatureOf[sizeof...(Ts) + 1] = {
    ArgumentTraits<Ts>::Info...};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_ARGUMENTTRAITS_H
