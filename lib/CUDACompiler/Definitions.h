//===- Definitions.h - The symbols that code defines ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A definition is strong if it is visible to other modules and is not weak, so
/// that a link may have only one of its name.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_DEFINITIONS_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_DEFINITIONS_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace streamexecutor::cuda {

/// Without a value if the code cannot be read.
using StrongDefinitions = std::optional<std::vector<std::string>>;

StrongDefinitions listPTXDefinitions(llvm::StringRef Text);
StrongDefinitions listCubinDefinitions(llvm::StringRef Cubin);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_DEFINITIONS_H
