//===- KernelLoader.cpp - Loading the best form of a kernel ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"
#include "Image/Forms.h"
#include "Image/Image.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

namespace {
struct OwnedForm {
  const se_kernel_form &Form;
  UserContext Context;
  se_load_options Options = {};
};
} // namespace

static Expected<Ref<KernelImpl>> loadForm(DeviceImpl &Device,
                                          OwnedForm &Candidate) {
  const se_kernel_form &Form = Candidate.Form;
  if (isHostCode(Form.format) && !Form.run)
    return invalidArgument("the host function is null");
  Expected<Ref<ModuleImpl>> Module =
      isHostCode(Form.format)
          ? ModuleImpl::load(Device, Form, std::move(Candidate.Context))
          : ModuleImpl::load(Device, Form.format,
                             static_cast<const char *>(Form.data), Form.bytes,
                             Candidate.Options);
  return Module ? KernelImpl::find(**Module, Form.name) : Module.takeError();
}

static Expected<Ref<KernelImpl>>
loadBestForm(DeviceImpl &Device, llvm::MutableArrayRef<OwnedForm> Forms) {
  const uint32_t Loadable = Device.getProperties().ImageFormats;
  uint32_t Offered = 0;
  std::string Refusals, TooNew;
  llvm::SmallVector<OwnedForm *> Suitable, Later;
  for (OwnedForm &Candidate : Forms) {
    Offered |= Candidate.Form.format;
    if (!(Candidate.Form.format & Loadable))
      continue;
    if (Error E = checkSuits(Candidate.Form, Device.getProperties())) {
      TooNew = consumeAndGetDetails(std::move(E)).Cause;
      if (Candidate.Form.data && Device.has(SE_CAPABILITY_LATER_TARGETS))
        Later.push_back(&Candidate);
      continue;
    }
    Suitable.push_back(&Candidate);
  }
  // The nearest of the later targets is the likeliest to run.
  llvm::stable_sort(Later, [](const OwnedForm *A, const OwnedForm *B) {
    return std::pair(A->Form.major, A->Form.minor) <
           std::pair(B->Form.major, B->Form.minor);
  });
  for (OwnedForm *Candidate : llvm::concat<OwnedForm *>(Suitable, Later)) {
    Expected<Ref<KernelImpl>> Kernel = loadForm(Device, *Candidate);
    if (Kernel)
      return Kernel;
    ErrorDetails Failure = consumeAndGetDetails(Kernel.takeError());
    if (Failure.Kind != ErrorKind::Unsupported)
      return make_error(std::move(Failure));
    Refusals += (Refusals.empty() ? "" : "; ") + Failure.Cause;
  }
  if (!Refusals.empty() || !TooNew.empty())
    return unsupported("{0} can run no form of the kernel: {1}",
                       Device.describe(), Refusals.empty() ? TooNew : Refusals);
  return unsupported("the spec has {0}, but {1} takes {2}",
                     describeFormats(Offered), Device.describe(),
                     describeFormats(Loadable));
}

se_error *se_kernel_create(se_device *Device, const se_kernel_form *Forms,
                           size_t Count, se_kernel **Out) {
  Call C(__func__);
  std::vector<OwnedForm> Owned;
  if (C.array(Forms, Count, "the array of forms").isOK() && Count &&
      C.input(Forms, "a form").isOK())
    for (size_t I = 0; I < Count; ++I) {
      const auto &Form = *reinterpret_cast<const se_kernel_form *>(
          reinterpret_cast<const char *>(Forms) + I * Forms->struct_size);
      Owned.push_back({Form, {Form.context, Form.release}});
      C.pointer(Form.name, "a form's name")
          .options(Form.options, Owned.back().Options)
          .require(isFormFormat(Form.format), "a form's format is not known")
          .array(Form.parameters, Form.parameter_count,
                 "a form's array of parameters");
      if (!isHostCode(Form.format) && Form.bytes != SE_UNKNOWN_SIZE)
        C.array(Form.data, Form.bytes, "a form's data");
      C.require(Form.bytes != SE_UNKNOWN_SIZE ||
                    Form.format == SE_IMAGE_CUDA_BINARY,
                "only a CUDA binary may have an unknown size");
      if (Form.parameters && Form.parameter_count)
        C.input(Form.parameters, "a form's parameter");
    }
  if (C.isOK() && Count)
    C.about(Forms->name);
  return C.handle(Device).result(Out).perform(
      [&] { return give(loadBestForm(unwrap(Device), Owned), Out); });
}
