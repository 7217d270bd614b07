//===- LaunchDimensions.h - The shapes of a launch ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LAUNCHDIMENSIONS_H
#define STREAMEXECUTOR_LAUNCHDIMENSIONS_H

#include <cstdint>
#include <type_traits>

namespace streamexecutor {
namespace detail {

/// Whether T is like CUDA's dim3.
template <typename T>
using EnableIfDim3 = std::enable_if_t<std::is_integral_v<decltype(T::x)> &&
                                      std::is_integral_v<decltype(T::y)> &&
                                      std::is_integral_v<decltype(T::z)>>;

/// Three extents, each 1 by default. A count that is negative or does not fit
/// 32 bits becomes UINT32_MAX, which no launch accepts, so it never wraps.
struct Dimensions {
  unsigned X = 1;
  unsigned Y = 1;
  unsigned Z = 1;

  constexpr Dimensions() = default;

  template <typename A, typename B = unsigned, typename C = unsigned,
            typename = std::enable_if_t<std::is_convertible_v<A, uint64_t> &&
                                        std::is_convertible_v<B, uint64_t> &&
                                        std::is_convertible_v<C, uint64_t>>>
  constexpr Dimensions(A X, B Y = 1, C Z = 1)
      : X(saturate(static_cast<uint64_t>(X))),
        Y(saturate(static_cast<uint64_t>(Y))),
        Z(saturate(static_cast<uint64_t>(Z))) {}

  template <typename T, typename = EnableIfDim3<T>>
  constexpr Dimensions(const T &Extents)
      : Dimensions(Extents.x, Extents.y, Extents.z) {}

private:
  static constexpr unsigned saturate(uint64_t Count) {
    return Count > UINT32_MAX ? UINT32_MAX : static_cast<unsigned>(Count);
  }
};

} // namespace detail

/// The threads in a block.
struct BlockDimensions : detail::Dimensions {
  using Dimensions::Dimensions;
  constexpr BlockDimensions() : Dimensions() {}
};

/// The blocks in a grid.
struct GridDimensions : detail::Dimensions {
  using Dimensions::Dimensions;
  constexpr GridDimensions() : Dimensions() {}
};

/// The blocks in a cluster.
struct ClusterDimensions : detail::Dimensions {
  using Dimensions::Dimensions;
  constexpr ClusterDimensions() : Dimensions() {}
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LAUNCHDIMENSIONS_H
