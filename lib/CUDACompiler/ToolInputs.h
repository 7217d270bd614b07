//===- ToolInputs.h - What flags and the environment bring in ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLINPUTS_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLINPUTS_H

#include "CUDACompiler/DiskCache.h"

namespace streamexecutor::cuda {

/// What the flags of NVRTC or nvJitLink mean for the cache.
struct FlagEffects {
  std::vector<std::string> IncludeDirectories;
  std::vector<std::string> PreIncludes;
  /// Debug information names the working directory and the source's file.
  bool HasDebugInfo = false;
  /// A flag or an environment variable makes the tool read or write files of
  /// which it gives no account.
  bool ForbidsCaching = false;

  /// Fails if the last flag lacks its value.
  static Expected<FlagEffects> read(llvm::ArrayRef<std::string> Flags);

  /// Adds what the tool takes from the process: its environment variables, and
  /// the working directory if that matters.
  void addProcessState(FieldList &Key) const;
};

/// The tools read some variables only once. This says whether they are all
/// still as they were at the first call, so call it before a tool runs.
bool isToolEnvironmentSteady();

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLINPUTS_H
