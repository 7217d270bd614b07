//===- ThreadKernel.h - A kernel that gives a word a thread -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_ORACLE_THREADKERNEL_H
#define STREAMEXECUTOR_UNITTESTS_ORACLE_THREADKERNEL_H

#include "Oracle/Oracle.h"

#include <string>

namespace streamexecutor::conformance {

/// A case whose \p Body turns `%v`, which begins as a random word, into the
/// thread's answer. It has the thread's number in the block in `%t`, the
/// block's in the grid in `%b`, `%in` for the input, `%out` for the zeroed
/// answers, and
/// `%r<8>`, `%d<4>` and `%p<4>` to work with. `MIX(x)` folds a word into `%v`.
OracleCase makeThreadCase(std::string Name, const LaunchConfig &Config,
                          const std::string &Body,
                          const std::string &Declarations = "",
                          const std::string &Directives = "");

/// A case for the kernel \p Name that kernels/teams/make_triton.py made.
OracleCase makeTritonCase(const std::string &Name, const LaunchConfig &Config);

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_ORACLE_THREADKERNEL_H
