//===- Forms.cpp - The forms in which a spec offers a kernel --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Forms.h"
#include "Support/Access.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

namespace streamexecutor {

std::vector<KernelForm> listForms(const MultiKernelLoaderSpec &Spec,
                                  const SE_DeviceProperties &Device) {
  std::vector<KernelForm> Forms;
  auto Add = [&](SE_ImageFormat Format, llvm::StringRef Name) -> KernelForm & {
    return Forms.emplace_back(KernelForm{Format, Name});
  };
  auto AddText = [&](SE_ImageFormat Format, llvm::StringRef Name,
                     const char *Text) {
    Forms.push_back({Format, Name, Text, Text ? std::strlen(Text) : 0});
  };
  auto Refuse = [](KernelForm &Form, ErrorKind Kind, std::string Cause) {
    Form.Refusal.Kind = Kind;
    Form.Refusal.Cause = std::move(Cause);
  };

  if (const auto &Binary = Spec.getCUDAFatbinInMemory();
      Spec.hasCUDAFatbinInMemory())
    Forms.push_back({SE_IMAGE_CUDA_BINARY, Binary.getKernelName(),
                     static_cast<const char *>(Binary.getBytes()),
                     Binary.getByteCount()});

  if (const auto &PTX = Spec.getCUDAPTXInMemory(); Spec.hasCUDAPTXInMemory()) {
    const auto Major = static_cast<int>(Device.ComputeCapabilityMajor),
               Minor = static_cast<int>(Device.ComputeCapabilityMinor);
    const auto Candidates = PTX.getCandidates(Major, Minor);
    for (const CUDAPTXInMemorySpec::PTXSpec &Text : Candidates)
      AddText(SE_IMAGE_PTX, PTX.getKernelName(), Text.PTXCode);
    if (Candidates.empty())
      Refuse(Add(SE_IMAGE_PTX, PTX.getKernelName()), ErrorKind::Unsupported,
             llvm::formatv(
                 "no PTX is given for compute capability {0}.{1} or below",
                 Major, Minor));
  }

  if (const auto &OpenCL = Spec.getOpenCLTextInMemory();
      Spec.hasOpenCLTextInMemory())
    AddText(SE_IMAGE_OPENCL_C, OpenCL.getKernelName(), OpenCL.getText());

  if (Spec.hasHostKernel())
    Add(SE_IMAGE_HOST_KERNEL, detail::Access::getHostKernelName(Spec))
        .Callable = detail::Access::getHostKernel(Spec);

  if (const auto &Host = Spec.getHostFunction(); Spec.hasHostFunction()) {
    KernelForm &Form = Add(SE_IMAGE_HOST_FUNCTION, Host.getKernelName());
    if (Host.getFunction())
      Form.Callable.Run = [Function = Host.getFunction()](
                              const SE_Block &, const void *const *Arguments) {
        Function(Arguments);
      };
    else
      Refuse(Form, ErrorKind::InvalidArgument, "the host function is null");
  }
  return Forms;
}

} // namespace streamexecutor
