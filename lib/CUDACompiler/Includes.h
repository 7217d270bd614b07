//===- Includes.h - The files that a compilation may read -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_INCLUDES_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_INCLUDES_H

#include "streamexecutor/platforms/cuda/CUDACompiler.h"

namespace streamexecutor::cuda {

/// NVRTC does not tell which files it read. This lists every path that an
/// include might resolve to, whether or not a file is there and the directive
/// is reached. If a macro names a header, it adds all that the include
/// directories hold.
std::vector<std::string> listPossibleIncludes(llvm::StringRef Source,
                                              const CompileOptions &Options);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_INCLUDES_H
