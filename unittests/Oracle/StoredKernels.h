//===- StoredKernels.h - Kernels that are kept as files ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_ORACLE_STOREDKERNELS_H
#define STREAMEXECUTOR_UNITTESTS_ORACLE_STOREDKERNELS_H

#include "streamexecutor/StreamExecutor.h"

#include <filesystem>
#include <set>

namespace streamexecutor::conformance {

/// The folder in which the build puts the oracle's PTX.
std::filesystem::path getDataFolder();

/// The PTX files in \p Folder, in the order of their names.
std::set<std::filesystem::path> listPTX(const std::filesystem::path &Folder);

/// Adds a null for each pointer that Triton has appended to the parameters of
/// \p K, which does not use them, and then the dynamic shared memory.
void finishArguments(KernelArgumentList &Arguments, const DynamicKernel &K,
                     size_t SharedBytes);

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_ORACLE_STOREDKERNELS_H
