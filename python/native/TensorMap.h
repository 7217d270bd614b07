//===- TensorMap.h - Descriptors for tensor copies --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_TENSORMAP_H
#define STREAMEXECUTOR_PYTHON_NATIVE_TENSORMAP_H

#include "Device.h"

namespace streamexecutor::python {

struct TensorMap {
  /// Python's allocator does not align an object as SE_TensorMap asks.
  uint64_t Words[sizeof(SE_TensorMap) / 8];
  /// The memory that it describes.
  Array Tensor;
  const se_device *Dev;
};

/// Adds the class, and `Device.tensor_map`.
void bindTensorMaps(nb::module_ &M, nb::class_<Device> &Devices);

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_TENSORMAP_H
