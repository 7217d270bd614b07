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

bool isFormFormat(SE_ImageFormat Format) {
  return llvm::isPowerOf2_32(Format) && Format <= SE_IMAGE_OPENCL_BINARY;
}

} // namespace streamexecutor
