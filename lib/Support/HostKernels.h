//===- HostKernels.h - What a C++ kernel allows -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_HOSTKERNELS_H
#define STREAMEXECUTOR_LIB_SUPPORT_HOSTKERNELS_H

#include "Support/Structs.h"

namespace streamexecutor {

/// Sets the signature and limits of a host kernel or a host function.
inline void describeHostKernel(const SE_HostKernel &Kernel,
                               SE_ImageFormat Format, SE_KernelInfo &Info) {
  if (Format == SE_IMAGE_HOST_FUNCTION) {
    Info.Flags = SE_KERNEL_SINGLE_BLOCK;
    setExtents(Info.RequiredBlock, 1, 1, 1);
    return;
  }
  Info.Flags = SE_KERNEL_HAS_SIGNATURE | SE_KERNEL_SHARED_IN_PLACE;
  Info.Parameters = Kernel.Parameters;
  Info.ParameterCount = Kernel.ParameterCount;
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_HOSTKERNELS_H
