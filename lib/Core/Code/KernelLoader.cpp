//===- KernelLoader.cpp - Choosing a kernel's form for a device -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/Caller.h"
#include "Core/Code/KernelImpl.h"
#include "Image/Forms.h"
#include "Image/Image.h"
#include "streamexecutor/Device.h"

namespace streamexecutor {

using namespace detail;

namespace {

Expected<Ref<ModuleImpl>> loadForm(DeviceImpl &Device, KernelForm &Form) {
  if (!Form.Refusal.Cause.empty())
    return make_error(Form.Refusal);
  if (Form.Callable.Run)
    return ModuleImpl::load(Device, Form.Format, Form.KernelName,
                            std::move(Form.Callable));
  return ModuleImpl::load(Device, Form.Format, Form.Data, Form.Bytes);
}

Expected<Ref<KernelImpl>> loadBestForm(DeviceImpl &Device,
                                       const MultiKernelLoaderSpec &Spec) {
  const uint32_t Loadable = Device.getProperties().ImageFormats;
  uint32_t Offered = 0;
  std::string Refusals;
  for (KernelForm &Candidate : listForms(Spec, Device.getProperties())) {
    Offered |= Candidate.Format;
    if (!(Candidate.Format & Loadable))
      continue;
    Expected<Ref<ModuleImpl>> Module = loadForm(Device, Candidate);
    Expected<Ref<KernelImpl>> Kernel =
        Module ? KernelImpl::find(**Module, Candidate.KernelName)
               : Module.takeError();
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
