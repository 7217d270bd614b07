//===- Forms.h - The forms in which a spec offers a kernel ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_IMAGE_FORMS_H
#define STREAMEXECUTOR_LIB_IMAGE_FORMS_H

#include "streamexecutor/Error.h"
#include "streamexecutor/KernelSpec.h"

#include <vector>

namespace streamexecutor {

/// One way to load a kernel. It points into its spec.
struct KernelForm {
  SE_ImageFormat Format;
  llvm::StringRef KernelName;
  /// Text or a binary, whose size may be SIZE_MAX, for unknown.
  const char *Data = nullptr;
  size_t Bytes = 0;
  /// If it has a function, this is the code instead.
  detail::HostCallable Callable = {};
  /// If it has a cause, this is why the form cannot be loaded.
  ErrorDetails Refusal = {};
};

/// Lists the forms in \p Spec, best for \p Device first.
std::vector<KernelForm> listForms(const MultiKernelLoaderSpec &Spec,
                                  const SE_DeviceProperties &Device);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_IMAGE_FORMS_H
