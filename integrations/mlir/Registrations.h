//===- Registrations.h - Host memory that kernels may use -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_INTEGRATIONS_MLIR_REGISTRATIONS_H
#define STREAMEXECUTOR_INTEGRATIONS_MLIR_REGISTRATIONS_H

#include <cstddef>

namespace streamexecutor::mgpu {

/// Whether all these bytes are pinned, because the program registered them.
bool isRegistered(const void *Address, size_t Bytes);

} // namespace streamexecutor::mgpu

#endif // STREAMEXECUTOR_INTEGRATIONS_MLIR_REGISTRATIONS_H
