//===- Module.h - Loaded code -----------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_MODULE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_MODULE_H

#include "Support/KernelTable.h"
#include "platforms/cuda/FirstValues.h"
#include "platforms/cuda/Variants.h"
#include <deque>
#include <string>

namespace streamexecutor::cuda {

/// PTX, a binary, or one borrowed kernel. All calls need the context current.
class Module {
public:
  Module(CUcontext Context, const SE_DeviceProperties &Device,
         const SE_Image &Image, const SE_LoadOptions &Options)
      : Context(Context), Device(Device), Image(Image), Flags(Options.Flags),
        Compiling(Options) {}

  Error load(StreamPool &Streams, SE_ModuleInfo &Info);
  /// Gives the variables their first values again.
  Error reset(StreamPool &Streams, ScatterKernel &Scatter);
  Error getKernel(const char *Name, SE_KernelInfo &Info);
  Error getVariable(const char *Name, SE_Memory &Memory);
  Error exportBinary(SE_Image &Binary);
  CUmodule get() const { return Loaded.get(); }
  CUmodule lend() {
    IsLent = true;
    return expose();
  }

  /// Hands the driver's module, if there is one, to \p To.
  void unload(Unloader &To) {
    if (Loaded)
      To.unload(std::move(Loaded), MayHaveVariables);
    if (Others)
      Others->unload(To, MayHaveVariables);
  }

private:
  Error loadImage(const void *Data);
  Error loadPTX(SE_ModuleInfo &Info, ImageVariables &Variables);
  Error loadBinary(SE_ModuleInfo &Info);
  /// From now on the user may write the variables.
  CUmodule expose() {
    IsExposed = true;
    if (Others)
      Others->noteExposed();
    return get();
  }
  bool tryLoadWithWaits(const ptx::Module &Parsed);
  Waiting findWaiting(llvm::StringRef Name, uint32_t PTXVersion) const;
  Error listBinary(SE_ModuleInfo &Info);
  Error borrowKernel(SE_ModuleInfo &Info);
  Error askForSignature(CUfunction Handle, SE_KernelInfo &Kernel);
  llvm::StringRef getBytes() const {
    return {static_cast<const char *>(Image.Data), Image.Bytes};
  }

  const CUcontext Context;
  const SE_DeviceProperties &Device;
  const SE_Image Image;
  /// SE_LOAD_* bits.
  const uint32_t Flags;
  const JITOptions Compiling;
  OwnedModule Loaded;
  std::string Log;
  /// Absent if the module cannot be reset.
  std::optional<FirstValues> AtFirst;
  /// The user may have changed anything about a module that was lent.
  std::atomic<bool> IsLent{false}, IsExposed{false};
  bool MayHaveVariables = true;
  CUfunction Borrowed = nullptr;
  KernelTable Kernels;
  /// What a binary's own sections say.
  KernelTable InBinary;
  std::deque<Function> Functions;
  /// How the kernels wait, apart from those in OwnWaits.
  Waiting DefaultWaiting = Waiting::Maybe;
  llvm::StringMap<ptx::KernelWaits> OwnWaits;
  /// Absent unless the image is PTX, and the device has programmatic launch.
  std::optional<Variants> Others;
  /// Made when it is first exported.
  std::string Cubin;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_MODULE_H
