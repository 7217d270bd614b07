//===- TensorMaps.cpp - The fake driver's tensor maps ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "FakeCUDA/Objects.h"

namespace fakecuda {

/// No kernel of the fake's reads a map, so it holds only the address.
static CUresult encodeMap(CUtensorMap *Map, cuuint32_t Rank, void *Address,
                          const cuuint64_t *Extents, const cuuint64_t *Strides,
                          const cuuint32_t *Steps) {
  const auto Start = reinterpret_cast<uintptr_t>(Address);
  bool IsValid = reinterpret_cast<uintptr_t>(Map) % 64 == 0 &&
                 Start % 16 == 0 && Rank >= 1 && Rank <= 5;
  for (cuuint32_t I = 0; IsValid && I < Rank; ++I)
    IsValid = Extents[I] && Steps[I] && (!I || Strides[I - 1] % 16 == 0);
  if (!IsValid)
    return CUDA_ERROR_INVALID_VALUE;
  *Map = {{Start}};
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuTensorMapEncodeTiled, 12000, NeedsContext, CUtensorMap *Map,
            CUtensorMapDataType, cuuint32_t Rank, void *Address,
            const cuuint64_t *Extents, const cuuint64_t *Strides,
            const cuuint32_t *Box, const cuuint32_t *Steps,
            CUtensorMapInterleave, CUtensorMapSwizzle, CUtensorMapL2promotion,
            CUtensorMapFloatOOBfill) {
  return Box[0] ? encodeMap(Map, Rank, Address, Extents, Strides, Steps)
                : CUDA_ERROR_INVALID_VALUE;
}

DRIVER_CALL(cuTensorMapEncodeIm2col, 12000, NeedsContext, CUtensorMap *Map,
            CUtensorMapDataType, cuuint32_t Rank, void *Address,
            const cuuint64_t *Extents, const cuuint64_t *Strides, const int *,
            const int *, cuuint32_t Channels, cuuint32_t Pixels,
            const cuuint32_t *Steps, CUtensorMapInterleave, CUtensorMapSwizzle,
            CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  return Rank >= 3 && Channels && Pixels
             ? encodeMap(Map, Rank, Address, Extents, Strides, Steps)
             : CUDA_ERROR_INVALID_VALUE;
}

} // namespace fakecuda
