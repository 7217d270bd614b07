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

inline bool isHostCode(SE_ImageFormat Format) {
  return Format & (SE_IMAGE_HOST_KERNEL | SE_IMAGE_HOST_FUNCTION);
}

/// Whether a form may have this format.
bool isFormFormat(SE_ImageFormat Format);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_FORMS_H
