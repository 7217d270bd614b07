//===- OwnKernel.h - A kernel of the platform's own -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_OWNKERNEL_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_OWNKERNEL_H

#include "platforms/cuda/Driver.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <mutex>

namespace streamexecutor::cuda {

/// Is loaded when it is first needed, which waits for the context.
class OwnKernel {
public:
  /// Needs the context current.
  Expected<CUfunction> get(const char *Name,
                           llvm::function_ref<std::string()> MakePTX) {
    std::lock_guard Lock(Mutex);
    if (!Loaded)
      if (Error E = Loaded.create(Driver.cuModuleLoadDataEx, MakePTX().c_str(),
                                  0U, nullptr, nullptr))
        return E;
    if (!Handle)
      if (Error E = Driver.cuModuleGetFunction(&Handle, Loaded.get(), Name))
        return E;
    return Handle;
  }
  void close() { Loaded.reset(); }

private:
  std::mutex Mutex;
  /// Both guarded by Mutex.
  OwnedModule Loaded;
  CUfunction Handle = nullptr;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_OWNKERNEL_H
