//===- Rewriting.h - The check of rewritten PTX -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_FUZZ_REWRITING_H
#define STREAMEXECUTOR_UNITTESTS_FUZZ_REWRITING_H

#include "llvm/ADT/StringRef.h"

namespace streamexecutor::fuzz {

/// Rewrites \p Text in each way that the cuda platform does. It ends the
/// process if a line moves, or if ptxas takes \p Text but not a rewritten form.
void checkRewriting(llvm::StringRef Text);

} // namespace streamexecutor::fuzz

#endif // STREAMEXECUTOR_UNITTESTS_FUZZ_REWRITING_H
