//===- Binding.h - A kernel's signature in C++ ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_BINDGEN_BINDING_H
#define STREAMEXECUTOR_TOOLS_SE_BINDGEN_BINDING_H

#include "streamexecutor/Error.h"
#include "streamexecutor/PlatformTypes.h"
#include "llvm/ADT/ArrayRef.h"

#include <string>
#include <vector>

namespace streamexecutor::bindgen {

struct ParameterType {
  /// One SE_KIND_* bit.
  uint32_t Kind = SE_KIND_BYTES;
  /// A value's size, if it is known.
  uint32_t Bytes = 0;
  /// The value's or the elements' type in C++. Empty if the code does not tell.
  std::string Name;
};

struct Binding {
  std::string Symbol;
  std::vector<ParameterType> Parameters;
  /// If not empty, why the kernel has no signature in C++.
  std::string Doubt;
};

struct Bindings {
  /// SE_IMAGE_PTX or SE_IMAGE_OPENCL_C.
  SE_ImageFormat Format;
  unsigned TargetMajor = 0, TargetMinor = 0;
  std::vector<Binding> Kernels;
};

/// Each of \p Declared is such as "saxpy(float, const float *, shared int)".
Expected<Bindings> readBindings(llvm::StringRef Code,
                                llvm::ArrayRef<std::string> Declared);

} // namespace streamexecutor::bindgen

#endif // STREAMEXECUTOR_TOOLS_SE_BINDGEN_BINDING_H
