//===- Duplicates.h - Symbols that a link defines twice ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Given two definitions of a symbol, nvJitLink reports success, may print, and
/// may crash in a later link. So they are found before it sees them.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_DUPLICATES_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_DUPLICATES_H

#include "CUDACompiler/Linker.h"

namespace streamexecutor::cuda {

/// Fails as a compile failure that names the symbol. Returns whether every
/// input could be examined. Two in LTO-IR are left to nvJitLink, which does
/// refuse those.
Expected<bool> checkDuplicates(const Linker &Tool,
                               llvm::ArrayRef<LinkInput> Inputs,
                               const std::string &Architecture);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_DUPLICATES_H
