//===- Prepare.h - A kernel that is ready to compile ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_PREPARE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_PREPARE_H

#include "platforms/ptx-cpu/Runtime/Kernel.h"

namespace streamexecutor::ptxcpu {

/// Flattens \p Entry and checks its instructions. It fails only for what it
/// uses: a function that cannot run, and that it could reach only through a
/// pointer from elsewhere, is left out of its indirect calls.
Expected<std::unique_ptr<Kernel>> prepareKernel(const Symbols &Module,
                                                const Symbols::Function &Entry,
                                                Settings Options);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_PREPARE_H
