//===- Cubin.h - The kernels in a CUDA binary -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_CUBIN_H
#define STREAMEXECUTOR_LIB_SUPPORT_CUBIN_H

#include "Support/KernelTable.h"

namespace streamexecutor {

/// Adds to \p Table what the first readable cubin in a cubin or fatbin says of
/// its kernels: parameter sizes, launch bounds and static shared memory. False
/// if there is none. NVIDIA does not document these sections, so nothing here
/// is an error.
bool describeCUDABinary(llvm::StringRef Binary, KernelTable &Table);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_CUBIN_H
