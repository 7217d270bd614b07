//===- TensorMaps.cpp - Descriptors for tensor copies ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Allocations.h"
#include "Devices.h"
#include "Errors.h"
#include "MemRef.h"
#include "Wrappers.h"
#include "streamexecutor-c/TensorMap.h"
#include "streamexecutor/detail/TensorElements.h"

#include <algorithm>
#include <cinttypes>
#include <cstring>

using namespace streamexecutor::mgpu;
using streamexecutor::detail::getTensorElementBytes;

/// Sets all but the arrays, which are safe to fill up to the rank afterwards.
static se_error *startLayout(int64_t Rank, uint32_t Element,
                             uint32_t Interleave, uint32_t Swizzle,
                             uint32_t L2Promotion, uint32_t Fill,
                             SE_TensorLayout &Out) {
  if (Rank < 1 || Rank > SE_MAX_TENSOR_RANK)
    return makeError(SE_ERROR_INVALID_ARGUMENT,
                     "the tensor's rank is %" PRId64 ", and not from 1 to %d",
                     Rank, SE_MAX_TENSOR_RANK);
  Out = {};
  Out.StructSize = sizeof(Out);
  Out.Element = Element;
  Out.Rank = Rank;
  Out.Interleave = Interleave;
  Out.Swizzle = Swizzle;
  Out.L2Promotion = L2Promotion;
  Out.Fill = Fill;
  return nullptr;
}

/// A map is for the device that has its tensor.
static se_error *encode(void *Address, const SE_TensorLayout &Layout,
                        se_device *&Device, SE_TensorMap &Map) {
  if (const std::optional<Allocation> Tensor = findAllocation(Address))
    Device = Tensor->Device;
  else
    SE_TRY(getDefaultDevice(Device));
  return se_tensor_map_create(Device, Address, &Layout, &Map);
}

static se_error *setShape(const MemRef &View, const int64_t *Box,
                          SE_TensorLayout &Layout) {
  const int64_t Innermost = Layout.Rank - 1;
  if (View.getStride(Innermost) != 1 && View.getSize(Innermost) != 1)
    return makeError(SE_ERROR_INVALID_ARGUMENT,
                     "the memref's last stride is %" PRId64
                     ", but a tensor map needs 1",
                     View.getStride(Innermost));
  for (int64_t I = 0; I <= Innermost; ++I) {
    const int64_t Dimension = Innermost - I;
    Layout.Extents[I] = View.getSize(Dimension);
    if (__builtin_add_overflow(Box[Dimension], 0, &Layout.Box[I]) ||
        (I && __builtin_mul_overflow(View.getStride(Dimension),
                                     getTensorElementBytes(Layout.Element),
                                     &Layout.Strides[I - 1])))
      return makeError(SE_ERROR_INVALID_ARGUMENT,
                       "in dimension %" PRId64 ", the box's size of %" PRId64
                       " or the stride of %" PRId64 " is out of range",
                       Dimension, Box[Dimension], View.getStride(Dimension));
  }
  return nullptr;
}

void mgpuTensorMapEncodeTiled(void *Map, uint32_t Element, uint32_t Rank,
                              void *Address, const uint64_t *Extents,
                              const uint64_t *Strides, const uint32_t *Box,
                              const uint32_t *ElementStrides,
                              uint32_t Interleave, uint32_t Swizzle,
                              uint32_t L2Promotion, uint32_t Fill) {
  run(__func__, [&]() -> se_error * {
    SE_TensorLayout Layout;
    SE_TRY(startLayout(Rank, Element, Interleave, Swizzle, L2Promotion, Fill,
                       Layout));
    if (!Map || !Extents || (Rank > 1 && !Strides) || !Box || !ElementStrides)
      return makeError(SE_ERROR_INVALID_ARGUMENT,
                       "the map or one of the arrays is null");
    std::copy_n(Extents, Rank, Layout.Extents);
    std::copy_n(Strides, Rank - 1, Layout.Strides);
    std::copy_n(Box, Rank, Layout.Box);
    std::copy_n(ElementStrides, Rank, Layout.ElementStrides);
    se_device *Device = nullptr;
    SE_TensorMap Aligned;
    SE_TRY(encode(Address, Layout, Device, Aligned));
    std::memcpy(Map, &Aligned, sizeof(Aligned));
    return nullptr;
  });
}

void *mgpuTensorMapEncodeTiledMemref(int64_t Rank, const void *Descriptor,
                                     uint32_t Element, uint32_t Interleave,
                                     uint32_t Swizzle, uint32_t L2Promotion,
                                     uint32_t Fill, const int64_t *Box) {
  Allocation OnDevice = {};
  run(__func__, [&] {
    SE_TensorLayout Layout;
    SE_TRY(startLayout(Rank, Element, Interleave, Swizzle, L2Promotion, Fill,
                       Layout));
    if (!Descriptor || !Box)
      return makeError(SE_ERROR_INVALID_ARGUMENT,
                       "the memref or the box is null");
    const MemRef View(Rank, Descriptor);
    SE_TRY(setShape(View, Box, Layout));
    se_device *Device = nullptr;
    SE_TensorMap Map;
    SE_TRY(encode(View.getFirstElement(getTensorElementBytes(Element)), Layout,
                  Device, Map));
    SE_TRY(allocate(Device, SE_OBJECT_DEVICE_MEMORY, sizeof(Map), OnDevice));
    const se_copy Upload = {sizeof(Upload),
                            SE_COPY_HOST_TO_DEVICE,
                            {nullptr, &Map, sizeof(Map)},
                            {&OnDevice.Memory, nullptr, 0},
                            1,
                            nullptr};
    return se_device_copy(Device, &Upload, nullptr);
  });
  return OnDevice.Address;
}
