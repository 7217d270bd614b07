//===- DryRunModule.cpp - Code that is read and never run -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/dry-run/DryRunModule.h"
#include "Image/Cubin.h"
#include "Image/Image.h"
#include "OpenCLC/Signatures.h"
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

bool DryRunModule::loadOpenCL(llvm::StringRef Text) {
  const openclc::Program Program = openclc::readProgram(Text);
  for (const openclc::Kernel &K : Program.Kernels) {
    SE_KernelInfo &Info = Kernels.add(K.Name);
    if (!K.HasOneSignature)
      continue;
    llvm::SmallVector<SE_Parameter> Parameters;
    for (const openclc::Parameter &P : K.Parameters)
      Parameters.push_back(openclc::describeParameter(P, Kernels));
    Kernels.setSignature(Info, Parameters);
    Info.Flags |= SE_KERNEL_SHARED_IN_PLACE;
    std::copy_n(K.RequiredBlock, 3, Info.RequiredBlock);
  }
  return !Program.MayHaveMore;
}

Error DryRunModule::load(const SE_Image &Image,
                         const SE_DeviceProperties &Device,
                         SE_ModuleInfo &Info) {
  llvm::StringRef Bytes(static_cast<const char *>(Image.Data), Image.Bytes);
  SE_ImageFormat Format = Image.Format;
  if (Format == SE_IMAGE_CUDA_BINARY) {
    if (Error E = findCUDACode(Bytes, Device.ComputeCapabilityMajor,
                               Device.ComputeCapabilityMinor)
                      .moveInto(Bytes))
      return E;
    if (!Bytes.empty() && !isCUDABinary(Bytes))
      Format = SE_IMAGE_PTX;
  }
  bool IsComplete = true;
  if (Format == SE_IMAGE_PTX) {
    if (Error E = loadPTX(trimText(Bytes), Device))
      return E;
  } else if (Format == SE_IMAGE_OPENCL_C) {
    IsComplete = loadOpenCL(Bytes);
  } else if (Format == SE_IMAGE_CUDA_BINARY) {
    IsComplete = describeCubin(Bytes, Kernels);
  } else {
    const auto &Host = *static_cast<const SE_HostKernel *>(Image.Data);
    describeHostKernel(Host, Image.Format, Kernels.add(Host.Name));
  }
  if (IsComplete)
    Kernels.list(Info);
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
