//===- TypeProbe.h - Asking a compiler what a type is ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_OPENCLC_TYPEPROBE_H
#define STREAMEXECUTOR_LIB_OPENCLC_TYPEPROBE_H

#include "OpenCLC/Signatures.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace streamexecutor::openclc {

/// A compiler gives only the name of a typedef or a struct. This has it compile
/// \p Source again, with kernels that spell out each such type in their
/// required block, and completes the parameters. What fails stays unknown.
void measureTypes(
    KernelList &Kernels, llvm::StringRef Source,
    llvm::function_ref<Expected<KernelList>(llvm::StringRef Source)> Compile);

} // namespace streamexecutor::openclc

#endif // STREAMEXECUTOR_LIB_OPENCLC_TYPEPROBE_H
