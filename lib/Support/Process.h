//===- Process.h - Running another program --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_PROCESS_H
#define STREAMEXECUTOR_LIB_SUPPORT_PROCESS_H

#include "streamexecutor/Error.h"
#include "llvm/ADT/ArrayRef.h"

#include <string>

namespace streamexecutor {

struct ProcessResult {
  bool HasSucceeded = false;
  std::string Output, Errors;
};

/// Runs the file \p Program, with no shell, and gives it \p Input. This fails
/// as DriverUnavailable only if the program cannot be run to its end.
Expected<ProcessResult> runProgram(llvm::StringRef Program,
                                   llvm::ArrayRef<std::string> Arguments,
                                   llvm::StringRef Input);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_PROCESS_H
