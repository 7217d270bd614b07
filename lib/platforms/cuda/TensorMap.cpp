//===- TensorMap.cpp - The driver's tensor maps ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/TensorMap.h"
#include "platforms/cuda/Driver.h"

#include <cstring>

namespace streamexecutor::cuda {

Error encodeInDriver(void *Address, const SE_TensorLayout &Layout,
                     SE_TensorMap &Map) {
  // Some toolkits align this more strictly than the driver needs.
  CUtensorMap Encoded = {};
  static_assert(sizeof(Encoded) == sizeof(Map));
  auto Encode = [&](const auto &Function, auto... Shape) {
    return Function(&Encoded, static_cast<CUtensorMapDataType>(Layout.Element),
                    Layout.Rank, Address, Layout.Extents, Layout.Strides,
                    Shape..., Layout.ElementStrides,
                    static_cast<CUtensorMapInterleave>(Layout.Interleave),
                    static_cast<CUtensorMapSwizzle>(Layout.Swizzle),
                    static_cast<CUtensorMapL2promotion>(Layout.L2Promotion),
                    static_cast<CUtensorMapFloatOOBfill>(Layout.Fill));
  };
  if (Error E = Layout.Mode == SE_TENSOR_TILED
                    ? Encode(Driver.cuTensorMapEncodeTiled, Layout.Box)
                    : Encode(Driver.cuTensorMapEncodeIm2col, Layout.LowerCorner,
                             Layout.UpperCorner, Layout.ChannelsPerPixel,
                             Layout.PixelsPerColumn))
    return E;
  std::memcpy(&Map, &Encoded, sizeof(Map));
  return Error::success();
}

} // namespace streamexecutor::cuda
