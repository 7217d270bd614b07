//===- BitwiseCopyable.h - The types that a device may be given -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_BITWISECOPYABLE_H
#define STREAMEXECUTOR_BITWISECOPYABLE_H

#include <cstring>
#include <type_traits>

// CUDA gives these two a copy constructor that only copies their bits.
struct __half2;        // NOLINT(bugprone-reserved-identifier)
struct __nv_bfloat162; // NOLINT(bugprone-reserved-identifier)

namespace streamexecutor {

/// Whether a copy of a T's bytes is a copy of the T, so that it may be an
/// argument or a buffer's element. Specialize this for a type of which that is
/// true, though it has a copy constructor of its own.
template <typename T>
struct IsBitwiseCopyable
    : std::bool_constant<std::is_trivially_copyable_v<T> ||
                         std::is_trivially_copy_constructible_v<T>> {};
template <> struct IsBitwiseCopyable<__half2> : std::true_type {};
template <> struct IsBitwiseCopyable<__nv_bfloat162> : std::true_type {};

namespace detail {
template <typename T>
constexpr bool CopiesBitwise =
    IsBitwiseCopyable<std::remove_cv_t<std::remove_all_extents_t<T>>>::value;
} // namespace detail

/// In a kernel's signature, a value of which only the size is known, such as a
/// struct that has another name on the host. It takes any value of that size
/// but a float, whose bits nothing would convert.
template <size_t Bytes> class AnyValue {
public:
  template <typename T, typename = std::enable_if_t<
                            detail::CopiesBitwise<T> &&
                            !std::is_floating_point_v<T> && sizeof(T) == Bytes>>
  AnyValue(const T &Value) {
    std::memcpy(Data, static_cast<const void *>(&Value), Bytes);
  }

private:
  char Data[Bytes];
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_BITWISECOPYABLE_H
