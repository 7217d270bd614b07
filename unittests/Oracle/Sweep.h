//===- Sweep.h - Spelling out forms and edge values -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_ORACLE_SWEEP_H
#define STREAMEXECUTOR_UNITTESTS_ORACLE_SWEEP_H

#include "PTX/Types.h"

#include <random>
#include <string>
#include <vector>

namespace streamexecutor::conformance {

/// Appends each text that comes of choosing among the alternatives in braces.
void expandBraces(llvm::StringRef Text, std::vector<std::string> &All);

/// There are 32 edges, after which the values are random.
uint64_t drawValue(ptx::Type T, size_t Index, std::mt19937_64 &Random);

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_ORACLE_SWEEP_H
