//===- TensorMap.cpp - ptx-cpu's encoding of a tensor map -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/TensorMap.h"

#include <algorithm>

namespace streamexecutor::ptxcpu {

TensorMap TensorMap::encode(void *Address, const SE_TensorLayout &Layout) {
  TensorMap Map = {};
  Map.Address = reinterpret_cast<uintptr_t>(Address);
  Map.LastDimension = Layout.Rank - 1;
  Map.Element = Layout.Element;
  Map.Interleave = Layout.Interleave;
  Map.Swizzle = Layout.Swizzle;
  Map.Fill = Layout.Fill;
  Map.Mode = Layout.Mode;
  std::copy_n(Layout.Strides, Layout.Rank - 1, Map.Strides);
  for (unsigned I = 0; I < Layout.Rank; ++I) {
    Map.LastIndex[I] = Layout.Extents[I] - 1;
    Map.Skipped[I] = Layout.ElementStrides[I] - 1;
    if (Layout.Mode == SE_TENSOR_TILED)
      Map.LastInBox[I] = Layout.Box[I] - 1;
  }
  if (Layout.Mode == SE_TENSOR_IM2COL) {
    std::copy_n(Layout.LowerCorner, Layout.Rank - 2, Map.LowerCorner);
    std::copy_n(Layout.UpperCorner, Layout.Rank - 2, Map.UpperCorner);
    Map.LastInBox[0] = Layout.ChannelsPerPixel - 1;
    Map.LastPixel = Layout.PixelsPerColumn - 1;
  }
  return Map;
}

} // namespace streamexecutor::ptxcpu
