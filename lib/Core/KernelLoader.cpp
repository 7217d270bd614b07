//===- KernelLoader.cpp - Choosing a kernel's form for a device -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Caller.h"
#include "Core/KernelImpl.h"
#include "Image/Image.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {

using namespace detail;

namespace {

/// One way to load a kernel.
struct Form {
  SE_ImageFormat Format;
  const std::string &Name;
  std::function<Expected<Ref<ModuleImpl>>()> Load;
};

/// Lists the forms in \p Spec, best first.
std::vector<Form> listForms(DeviceImpl &Device,
                            const MultiKernelLoaderSpec &Spec) {
  std::vector<Form> Forms;
  auto AddImage = [&](SE_ImageFormat Format, const std::string &Name,
                      const void *Data, size_t Bytes) {
    Forms.push_back({Format, Name, [=, &Device] {
                       return ModuleImpl::load(Device, Format,
                                               static_cast<const char *>(Data),
                                               Bytes);
                     }});
  };
  auto AddText = [&](SE_ImageFormat Format, const std::string &Name,
                     const char *Text) {
    AddImage(Format, Name, Text, Text ? std::strlen(Text) : 0);
  };
  auto AddRefusal = [&](SE_ImageFormat Format, const std::string &Name,
                        ErrorKind Kind, std::string Reason) {
    Forms.push_back({Format, Name, [Kind, Reason = std::move(Reason)] {
                       return make_error(Kind, Reason);
                     }});
  };
  auto AddCallable = [&](SE_ImageFormat Format, const std::string &Name,
                         HostCallable Callable) {
    Forms.push_back({Format, Name,
                     [Format, &Device, &Name, Callable = std::move(Callable)] {
                       return ModuleImpl::load(Device, Format, Name, Callable);
                     }});
  };

  if (const auto &Binary = Spec.getCUDAFatbinInMemory();
      Spec.hasCUDAFatbinInMemory())
    AddImage(SE_IMAGE_CUDA_BINARY, Binary.getKernelName(), Binary.getBytes(),
             Binary.getByteCount());

  if (const auto &PTX = Spec.getCUDAPTXInMemory(); Spec.hasCUDAPTXInMemory()) {
    const auto Major =
        static_cast<int>(Device.getProperties().ComputeCapabilityMajor);
    const auto Minor =
        static_cast<int>(Device.getProperties().ComputeCapabilityMinor);
    for (const CUDAPTXInMemorySpec::PTXSpec &Text :
         PTX.getCandidates(Major, Minor))
      AddText(SE_IMAGE_PTX, PTX.getKernelName(), Text.PTXCode);
    if (PTX.getCandidates(Major, Minor).empty())
      AddRefusal(SE_IMAGE_PTX, PTX.getKernelName(), ErrorKind::Unsupported,
                 llvm::formatv(
                     "no PTX is given for compute capability {0}.{1} or below",
                     Major, Minor));
  }

  if (const auto &OpenCL = Spec.getOpenCLTextInMemory();
      Spec.hasOpenCLTextInMemory())
    AddText(SE_IMAGE_OPENCL_C, OpenCL.getKernelName(), OpenCL.getText());

  if (Spec.hasHostKernel())
    AddCallable(SE_IMAGE_HOST_KERNEL, Access::getHostKernelName(Spec),
                Access::getHostKernel(Spec));

  if (const auto &Host = Spec.getHostFunction(); Host.getFunction())
    AddCallable(SE_IMAGE_HOST_FUNCTION, Host.getKernelName(),
                {[Function = Host.getFunction()](const SE_Block &,
                                                 const void *const *Arguments) {
                   Function(Arguments);
                 },
                 {}});
  else if (Spec.hasHostFunction())
    AddRefusal(SE_IMAGE_HOST_FUNCTION, Host.getKernelName(),
               ErrorKind::InvalidArgument, "the host function is null");
  return Forms;
}

Expected<Ref<KernelImpl>> loadBestForm(DeviceImpl &Device,
                                       const MultiKernelLoaderSpec &Spec) {
  const uint32_t Loadable = Device.getProperties().ImageFormats;
  uint32_t Offered = 0;
  std::string Refusals;
  for (const Form &Candidate : listForms(Device, Spec)) {
    Offered |= Candidate.Format;
    if (!(Candidate.Format & Loadable))
      continue;
    Expected<Ref<ModuleImpl>> Module = Candidate.Load();
    Expected<Ref<KernelImpl>> Kernel =
        Module ? (*Module)->getKernel(Candidate.Name) : Module.takeError();
    if (Kernel)
      return Kernel;
    ErrorDetails Failure = consumeAndGetDetails(Kernel.takeError());
    if (Failure.Kind != ErrorKind::Unsupported)
      return make_error(std::move(Failure));
    Refusals += (Refusals.empty() ? "" : "; ") + Failure.Cause;
  }
  if (!Refusals.empty())
    return unsupported("{0} can run no form of the kernel: {1}",
                       Device.describe(), Refusals);
  return unsupported("the spec has {0}, but {1} takes {2}",
                     describeFormats(Offered), Device.describe(),
                     describeFormats(Loadable));
}

} // namespace

Expected<Ref<KernelImpl>> Device::loadKernel(const MultiKernelLoaderSpec &Spec,
                                             SourceLocation Where) const {
  const std::string Name = Spec.getKernelName();
  return Operation{"createKernel", Where, Name}.perform(
      [&] { return loadBestForm(*Impl, Spec); });
}

} // namespace streamexecutor
