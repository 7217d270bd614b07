//===- Cubin.h - The kernels in a CUDA binary -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_CUBIN_H
#define STREAMEXECUTOR_LIB_IMAGE_CUBIN_H

#include "Image/Forms.h"
#include "Support/KernelTable.h"

namespace streamexecutor {

/// A cubin for a family is not told from a plain one, and runs on the same
/// devices.
CUDAArchitecture getCubinArchitecture(llvm::StringRef Cubin);

/// Adds to \p Table what a cubin says of its kernels: parameter sizes, launch
/// bounds, required clusters and static shared memory. False if it says
/// nothing. NVIDIA does not document these sections, so nothing here is an
/// error.
bool describeCubin(llvm::StringRef Cubin, KernelTable &Table);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_CUBIN_H
