//===- KernelNames.h - Finding a kernel by name ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_KERNELNAMES_H
#define STREAMEXECUTOR_LIB_IMAGE_KERNELNAMES_H

#include "streamexecutor/Error.h"
#include "llvm/ADT/ArrayRef.h"

namespace streamexecutor::detail {

/// Returns the one symbol that \p Name stands for. The first of these readings
/// that fits any symbol decides: the symbol itself; the whole demangled
/// declaration; that without its return type; the qualified name with its
/// template arguments; that without them. Spaces do not matter.
Expected<std::string> resolveKernelName(llvm::StringRef Name,
                                        llvm::ArrayRef<const char *> Symbols);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_IMAGE_KERNELNAMES_H
