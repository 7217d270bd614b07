//===- TraceFile.h - A trace in Chrome's JSON format ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_OBSERVERS_TRACEFILE_H
#define STREAMEXECUTOR_LIB_CORE_OBSERVERS_TRACEFILE_H

#include "streamexecutor/Error.h"

namespace streamexecutor::detail {

/// The caller may call a driver.
Error openTraceFile(llvm::StringRef Path);
Error closeTraceFile();

/// Starts the trace that SE_TRACE asks for, if that is still to do.
Error startTraceFromEnvironment();

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_OBSERVERS_TRACEFILE_H
