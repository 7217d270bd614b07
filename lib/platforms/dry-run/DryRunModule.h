//===- DryRunModule.h - Code that is read and never run ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_DRY_RUN_DRYRUNMODULE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_DRY_RUN_DRYRUNMODULE_H

#include "PTX/FaultMap.h"
#include "Support/KernelTable.h"

#include <deque>
#include <string>

namespace streamexecutor::dryrun {

struct DryRunKernel {
  std::string Name;
  uint32_t StaticSharedBytes;
};

class DryRunModule {
public:
  Error load(const SE_Image &Image, const SE_LoadOptions &Options,
             const SE_DeviceProperties &Device, SE_ModuleInfo &Info);
  /// A kernel's handle points to a DryRunKernel. \p Info has the signature even
  /// if the kernel is refused.
  Error getKernel(const char *Name, const SE_DeviceProperties &Device,
                  SE_KernelInfo &Info);
  Expected<size_t> getVariableBytes(llvm::StringRef Name) const;

private:
  Error loadPTX(llvm::StringRef Text, const SE_DeviceProperties &Device);
  /// Returns whether all kernels are known.
  bool loadOpenCL(llvm::StringRef Text, const SE_LoadOptions &Options);

  ptx::Module PTX;
  ptx::FaultMap Faults;
  KernelTable Kernels;
  std::string Log;
  std::deque<DryRunKernel> Handles;
};

} // namespace streamexecutor::dryrun

#endif // STREAMEXECUTOR_LIB_PLATFORMS_DRY_RUN_DRYRUNMODULE_H
