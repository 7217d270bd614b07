//===- Binding.h - A kernel's signature in C++ ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_BINDGEN_BINDING_H
#define STREAMEXECUTOR_TOOLS_SE_BINDGEN_BINDING_H

#include "Types.h"

namespace streamexecutor::bindgen {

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
  /// If not empty, why only the declared kernels are bound, and not checked.
  std::string Doubt = {};
};

struct ReadOptions {
  /// Each is such as "saxpy(float, const float *, shared int)".
  llvm::ArrayRef<std::string> Declared;
  /// The program's own types that the header may name.
  llvm::ArrayRef<std::string> Nameable;
  /// For OpenCL C. The first may be null.
  const SE_LoadOptions *Compiling = nullptr;
  std::vector<std::string> ClangFlags = {};
};

/// \p Format is SE_IMAGE_PTX or SE_IMAGE_OPENCL_C.
Expected<Bindings> readBindings(SE_ImageFormat Format, llvm::StringRef Code,
                                const ReadOptions &Options);

} // namespace streamexecutor::bindgen

#endif // STREAMEXECUTOR_TOOLS_SE_BINDGEN_BINDING_H
