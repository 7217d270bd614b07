//===- Module.h - Loaded code -----------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_MODULE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_MODULE_H

#include "Support/KernelTable.h"
#include "platforms/cuda/Function.h"
#include "platforms/cuda/Unloader.h"
#include <deque>
#include <string>

namespace streamexecutor::cuda {

/// PTX, a binary, or one borrowed kernel. All calls need the context current.
class Module {
public:
  Module(CUcontext Context, const SE_DeviceProperties &Device,
         const SE_Image &Image)
      : Context(Context), Device(Device), Image(Image) {}

  Error load(SE_ModuleInfo &Info);
  Error getKernel(const char *Name, SE_KernelInfo &Info);
  Error getVariable(const char *Name, SE_Memory &Memory) const;
  Error exportBinary(SE_Image &Binary);
  CUmodule get() const { return Loaded.get(); }

  /// Hands the driver's module, if there is one, to \p To.
  void unload(Unloader &To) {
    if (Loaded)
      To.unload(std::move(Loaded), MayHaveVariables);
  }

private:
  Error loadImage(const void *Data);
  Error loadPTX(SE_ModuleInfo &Info);
  Error listBinary(SE_ModuleInfo &Info);
  Error borrowKernel(SE_ModuleInfo &Info);
  Error askForSignature(CUfunction Handle, SE_KernelInfo &Kernel);
  llvm::StringRef getBytes() const {
    return {static_cast<const char *>(Image.Data), Image.Bytes};
  }

  const CUcontext Context;
  const SE_DeviceProperties &Device;
  const SE_Image Image;
  OwnedModule Loaded;
  bool MayHaveVariables = true;
  CUfunction Borrowed = nullptr;
  KernelTable Kernels;
  /// What a binary's own sections say.
  KernelTable InBinary;
  std::deque<Function> Functions;
  /// Made when it is first exported.
  std::string Cubin;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_MODULE_H
