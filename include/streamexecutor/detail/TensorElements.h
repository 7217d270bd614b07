//===- TensorElements.h - The sizes of tensors' elements ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_TENSORELEMENTS_H
#define STREAMEXECUTOR_DETAIL_TENSORELEMENTS_H

#include "streamexecutor/PlatformTypes.h"

namespace streamexecutor::detail {

/// Zero if \p Element is not known.
constexpr uint32_t getTensorElementBytes(SE_TensorElement Element) {
  switch (Element) {
  case SE_TENSOR_UINT8:
    return 1;
  case SE_TENSOR_UINT16:
  case SE_TENSOR_FLOAT16:
  case SE_TENSOR_BFLOAT16:
    return 2;
  case SE_TENSOR_UINT32:
  case SE_TENSOR_INT32:
  case SE_TENSOR_FLOAT32:
  case SE_TENSOR_FLOAT32_FTZ:
  case SE_TENSOR_TFLOAT32:
  case SE_TENSOR_TFLOAT32_FTZ:
    return 4;
  case SE_TENSOR_UINT64:
  case SE_TENSOR_INT64:
  case SE_TENSOR_FLOAT64:
    return 8;
  default:
    return 0;
  }
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_TENSORELEMENTS_H
