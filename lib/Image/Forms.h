//===- Forms.h - Which forms of a kernel suit a device --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_FORMS_H
#define STREAMEXECUTOR_LIB_IMAGE_FORMS_H

#include "streamexecutor-c/Code.h"
#include "streamexecutor/Error.h"

namespace streamexecutor {

/// Fails as unsupported if \p Form is meant for a newer device.
Error checkSuits(const se_kernel_form &Form, const SE_DeviceProperties &Device);

/// What CUDA code was made for, such as sm_90a.
struct CUDAArchitecture {
  unsigned Major = 0;
  unsigned Minor = 0;
  /// 'a' for one architecture only, 'f' for one family, or zero.
  char Suffix = 0;

  /// Whether a device of this compute capability takes such PTX, or such a
  /// cubin.
  bool ptxRunsOn(unsigned DeviceMajor, unsigned DeviceMinor) const;
  bool cubinRunsOn(unsigned DeviceMajor, unsigned DeviceMinor) const;
};

inline bool isHostCode(SE_ImageFormat Format) {
  return Format & (SE_IMAGE_HOST_KERNEL | SE_IMAGE_HOST_FUNCTION);
}

/// Whether a form may have this format.
bool isFormFormat(SE_ImageFormat Format);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_FORMS_H
