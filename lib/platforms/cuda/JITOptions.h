//===- JITOptions.h - How the driver is to compile PTX --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_JITOPTIONS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_JITOPTIONS_H

#include "platforms/cuda/Driver.h"
#include "llvm/ADT/SmallVector.h"

namespace streamexecutor::cuda {

/// Options as the driver takes them. It writes to the values, so each call
/// needs a copy of its own.
struct JITOptions {
  explicit JITOptions(const SE_LoadOptions &Options) {
    if (Options.Optimization)
      add(CU_JIT_OPTIMIZATION_LEVEL, Options.Optimization - SE_OPTIMIZE_O0);
    if (Options.MaxRegisters)
      add(CU_JIT_MAX_REGISTERS, Options.MaxRegisters);
    if (Options.Flags & SE_LOAD_LINE_INFO)
      add(CU_JIT_GENERATE_LINE_INFO, 1);
  }

  void add(CUjit_option Key, uintptr_t Value) {
    Keys.push_back(Key);
    Values.push_back(toHandle(Value));
  }
  unsigned size() const { return Keys.size(); }

  llvm::SmallVector<CUjit_option, 8> Keys;
  llvm::SmallVector<void *, 8> Values;
};

inline Error loadWith(JITOptions Options, const void *Image, OwnedModule &Out) {
  return Out.create(Driver.cuModuleLoadDataEx, Image, Options.size(),
                    Options.Keys.data(), Options.Values.data());
}

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_JITOPTIONS_H
