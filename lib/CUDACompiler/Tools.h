//===- Tools.h - NVRTC and nvJitLink, behind the cache --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLS_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLS_H

#include "streamexecutor/platforms/cuda/CUDACompiler.h"

namespace streamexecutor::cuda {

Expected<CompiledCode> compileCached(llvm::StringRef Text,
                                     const CompileOptions &Options);

Expected<CompiledCode> linkCached(llvm::ArrayRef<LinkInput> Inputs,
                                  const LinkOptions &Options);

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_TOOLS_H
