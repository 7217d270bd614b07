//===- Cubin.h - The kernels in a CUDA binary -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_CUBIN_H
#define STREAMEXECUTOR_LIB_IMAGE_CUBIN_H

#include "Image/Forms.h"
#include "Support/KernelTable.h"

#include <optional>

namespace streamexecutor {

/// A cubin for a family is not told from a plain one, and runs on the same
/// devices.
CUDAArchitecture getCubinArchitecture(llvm::StringRef Cubin);

/// Adds to \p Table what a cubin says of its kernels: parameter sizes, launch
/// bounds, required clusters and static shared memory. False if it says
/// nothing. NVIDIA does not document these sections, so nothing here is an
/// error.
bool describeCubin(llvm::StringRef Cubin, KernelTable &Table);

struct CubinSymbol {
  llvm::StringRef Name;
  enum KindTy { GlobalVariable, ConstantVariable, Other } Kind;
  /// Whether no other input of a link may define it too.
  bool IsStrongDefinition;
};

/// Nothing if the cubin has no table of symbols.
std::optional<std::vector<CubinSymbol>> listCubinSymbols(llvm::StringRef Cubin);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_CUBIN_H
