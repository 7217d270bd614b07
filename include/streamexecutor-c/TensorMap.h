//===- TensorMap.h - Descriptors for tensor copies ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_TENSORMAP_H
#define STREAMEXECUTOR_C_TENSORMAP_H

#include "streamexecutor-c/Memory.h"

SE_BEGIN_C

/// Makes the map of the tensor at an address, for the device's kernels. If the
/// address is inside one of the runtime's allocations, the tensor must be too.
/// The place for the result is aligned to 64 bytes, as its type says.
///
/// A map is a plain value, which owns nothing. A launch that is given it as a
/// parameter counts as a use of that allocation. One that finds it in memory
/// does not.
SE_API se_error *se_tensor_map_create(se_device *device, void *address,
                                      const SE_TensorLayout *layout,
                                      SE_TensorMap *out);

/// The same, for a tensor that starts where a range does and lies within it.
SE_API se_error *se_tensor_map_create_in_range(se_device *device,
                                               const se_memory *memory,
                                               const SE_TensorLayout *layout,
                                               SE_TensorMap *out);

SE_END_C

#endif // STREAMEXECUTOR_C_TENSORMAP_H
