//===- TensorMap.h - ptx-cpu's encoding of a tensor map -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_TENSORMAP_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_TENSORMAP_H

#include "streamexecutor/PlatformTypes.h"

#include <cstdint>

namespace streamexecutor::ptxcpu {

/// What the 128 bytes of a map hold. A kernel may build one from zeros with
/// tensormap.replace, so zeros are a valid tiled map, and each count is stored
/// less one. It may also hand a copy any bytes at all.
struct TensorMap {
  static constexpr unsigned MaxRank = SE_MAX_TENSOR_RANK;

  /// \p Layout has been checked.
  static TensorMap encode(void *Address, const SE_TensorLayout &Layout);

  uint64_t Address;
  uint64_t Strides[MaxRank - 1];
  /// The highest coordinate in each dimension.
  uint32_t LastIndex[MaxRank];
  /// The same within the box. For im2col, the first is that of the channels.
  uint8_t LastInBox[MaxRank];
  /// How many elements are skipped after each that is taken.
  uint8_t Skipped[MaxRank];
  uint8_t LastDimension;
  /// These five hold the constants of SE_TensorLayout.
  uint8_t Element, Interleave, Swizzle, Fill, Mode;
  int16_t LowerCorner[MaxRank - 2], UpperCorner[MaxRank - 2];
  uint16_t LastPixel;
  uint8_t Unused[38];
};

static_assert(sizeof(TensorMap) == sizeof(SE_TensorMap));

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_TENSORMAP_H
