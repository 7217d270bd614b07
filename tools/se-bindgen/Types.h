//===- Types.h - A parameter's type in C++ --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_BINDGEN_TYPES_H
#define STREAMEXECUTOR_TOOLS_SE_BINDGEN_TYPES_H

#include "OpenCLC/Signatures.h"
#include "PTX/Module.h"

namespace streamexecutor::bindgen {

struct ParameterType {
  /// One SE_KIND_* bit.
  uint32_t Kind = SE_KIND_BYTES;
  /// A value's size, if it is known.
  uint32_t Bytes = 0;
  /// The value's or the elements' type in C++. Empty if the code does not tell.
  std::string Name;
  /// What a buffer holds, if that is known.
  SE_ElementType Elements = {};
  /// If not empty, a struct of CUDA's that the header must declare.
  std::string VendorStruct = {};
};

/// Reads what the user wrote between a kernel's parentheses. Only names get
/// through, so that nothing else reaches the header.
Expected<std::vector<ParameterType>> parseDeclaredTypes(llvm::StringRef List);

/// A type of the program's own keeps its name only if that is among
/// \p Nameable. Otherwise its size stands for it, or void behind a pointer.
ParameterType bindMangled(const ParameterSpelling &Spelled,
                          const ptx::Variable &InPTX,
                          llvm::ArrayRef<std::string> Nameable);
ParameterType bindOpenCL(const openclc::Parameter &P,
                         llvm::ArrayRef<std::string> Nameable);

/// For a kernel with no mangled name.
ParameterType bindPTX(const ptx::Variable &V);

} // namespace streamexecutor::bindgen

#endif // STREAMEXECUTOR_TOOLS_SE_BINDGEN_TYPES_H
