//===- Forms.cpp - Which forms of a kernel suit a device ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Forms.h"
#include "Support/Errors.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor {

Error checkSuits(const se_kernel_form &Form,
                 const SE_DeviceProperties &Device) {
  const std::pair<int64_t, int64_t> Own(Device.ComputeCapabilityMajor,
                                        Device.ComputeCapabilityMinor);
  if (Form.format == SE_IMAGE_PTX &&
      decltype(Own)(Form.major, Form.minor) > Own)
    return unsupported(
        "no PTX is given for compute capability {0}.{1} or below", Own.first,
        Own.second);
  return Error::success();
}

bool CUDAArchitecture::ptxRunsOn(unsigned DeviceMajor,
                                 unsigned DeviceMinor) const {
  using Capability = std::pair<unsigned, unsigned>;
  // CUDA 13 calls 10.1 by the number 11.0. It was never of 10.0's family.
  auto Rename = [](Capability C) {
    return C == Capability(10, 1) ? Capability(11, 0) : C;
  };
  const Capability Own(Major, Minor), Device(DeviceMajor, DeviceMinor);
  if (Rename(Own) == Rename(Device))
    return true;
  return Own < Device && Suffix != 'a' &&
         (!Suffix || Rename(Own).first == Rename(Device).first);
}

bool CUDAArchitecture::cubinRunsOn(unsigned DeviceMajor,
                                   unsigned DeviceMinor) const {
  return Major == DeviceMajor && ptxRunsOn(DeviceMajor, DeviceMinor);
}

bool isFormFormat(SE_ImageFormat Format) {
  return llvm::isPowerOf2_32(Format) && Format <= SE_IMAGE_OPENCL_BINARY;
}

} // namespace streamexecutor
