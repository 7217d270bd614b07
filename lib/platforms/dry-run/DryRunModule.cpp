//===- DryRunModule.cpp - Code that is read and never run -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/dry-run/DryRunModule.h"
#include "Image/Cubin.h"
#include "Image/Image.h"
#include "OpenCLC/Clang.h"
#include "PTX/Interface.h"
#include "Support/Errors.h"
#include "Support/HostKernels.h"
#include "Support/Structs.h"

namespace streamexecutor::dryrun {

Error DryRunModule::loadPTX(llvm::StringRef Text,
                            const SE_DeviceProperties &Device) {
  if (Error E = ptx::parseModule(Text).moveInto(PTX))
    return E;
  if (Error E = ptx::checkVersion(PTX))
    return E;
  if (Error E = Faults.read(PTX))
    return E;
  ptx::describeKernels(PTX, Kernels);
  return PTX.TheTarget.checkRunsOn(Device.ComputeCapabilityMajor,
                                   Device.ComputeCapabilityMinor);
}

bool DryRunModule::loadOpenCL(llvm::StringRef Text,
                              const SE_LoadOptions &Options) {
  Expected<openclc::ClangResult> Read = openclc::readWithClang(Text, &Options);
  // A vendor's compiler may accept what Clang does not.
  if (!Read) {
    Log = "no signature is checked: " +
          consumeAndGetDetails(Read.takeError()).Cause;
    return false;
  }
  Log = std::move(Read->Log);
  for (const openclc::Kernel &K : Read->Kernels)
    openclc::describeKernel(K, Kernels);
  return true;
}

Error DryRunModule::load(const SE_Image &Image, const SE_LoadOptions &Options,
                         const SE_DeviceProperties &Device,
                         SE_ModuleInfo &Info) {
  Expected<ImageCode> Code =
      selectCode(Image.Format,
                 {static_cast<const char *>(Image.Data), Image.Bytes}, Device);
  if (!Code)
    return Code.takeError();
  const auto [Format, Bytes] = *Code;
  bool IsComplete = true;
  if (Format == SE_IMAGE_PTX) {
    if (Error E = loadPTX(trimText(Bytes), Device))
      return E;
  } else if (Format == SE_IMAGE_OPENCL_C) {
    IsComplete = loadOpenCL(Bytes, Options);
  } else if (Format == SE_IMAGE_CUDA_BINARY) {
    IsComplete = describeCubin(Bytes, Kernels);
  } else {
    const auto &Host = *static_cast<const SE_HostKernel *>(Image.Data);
    describeHostKernel(Host, Image.Format, Kernels.add(Host.Name));
  }
  if (IsComplete)
    Kernels.list(Info);
  Info.Log = Log.c_str();
  Info.Flags = SE_MODULE_TOOK_OPTIONS;
  return Error::success();
}

Error DryRunModule::getKernel(const char *Name,
                              const SE_DeviceProperties &Device,
                              SE_KernelInfo &Info) {
  if (const SE_KernelInfo *Known = Kernels.find(Name))
    Info = *Known;
  if (const ptx::Function *F = PTX.findFunction(Name)) {
    if (Error E = Faults.check(F))
      return E;
    if (Error E = ptx::measureSharedMemory(PTX, *F, Device)
                      .moveInto(Info.StaticSharedBytes))
      return E;
  }
  Info.Handle =
      &Handles.emplace_back(DryRunKernel{Name, Info.StaticSharedBytes});
  return Error::success();
}

Expected<size_t> DryRunModule::getVariableBytes(llvm::StringRef Name) const {
  if (PTX.Source.empty())
    return unsupported("a dry run knows the variables of PTX only");
  Expected<const ptx::Variable *> Found = ptx::findVariable(PTX, Name);
  if (!Found)
    return Found.takeError();
  if (Error E = Faults.check(*Found))
    return E;
  return (*Found)->getBytes();
}

} // namespace streamexecutor::dryrun
