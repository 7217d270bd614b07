//===- Interface.h - A PTX module as the runtime sees it --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_INTERFACE_H
#define STREAMEXECUTOR_LIB_PTX_INTERFACE_H

#include "PTX/Module.h"
#include "Support/KernelTable.h"

namespace streamexecutor::ptx {

/// Adds each kernel's signature and launch bounds to \p Table.
void describeKernels(const Module &M, KernelTable &Table);

/// Fails for a later major version of the ISA than this library knows.
Error checkVersion(const Module &M);

/// Such as ".u64" or ".b8[16]".
std::string describeType(const Variable &V);

/// The shared variables that \p Kernel and its callees declare or name.
std::vector<Variable> findSharedVariables(const Module &M,
                                          const Function &Kernel);

/// The static ones' size. Fails if that is more than \p Device has.
Expected<uint32_t> measureSharedMemory(const Module &M, const Function &Kernel,
                                       const SE_DeviceProperties &Device);

/// Finds a .global or .const variable, or names those that there are.
Expected<const Variable *> findVariable(const Module &M, llvm::StringRef Name);

/// Replaces the bytes beyond ASCII, which NVIDIA's compiler refuses even in a
/// comment or a file's name. Lines and columns stay as they are.
std::string toASCII(llvm::StringRef Source);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_INTERFACE_H
