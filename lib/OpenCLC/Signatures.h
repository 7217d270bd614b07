//===- Signatures.h - The kernels in OpenCL C text --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// This is no compiler. It reads the declarations of kernels, through typedefs
/// and macros without parameters, where no OpenCL driver tells enough.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_OPENCLC_SIGNATURES_H
#define STREAMEXECUTOR_LIB_OPENCLC_SIGNATURES_H

#include "Support/KernelTable.h"
#include <optional>

namespace streamexecutor::openclc {

/// It is unknown where an included file or a conditional macro may decide it.
enum class AddressSpace { Private, Global, Constant, Local, Unknown };

struct Parameter {
  AddressSpace Space = AddressSpace::Private;
  /// As OpenCL spells it, such as "uint" or "float4", without any `*`.
  std::string TypeName;
  bool IsConst = false;

  friend bool operator==(const Parameter &A, const Parameter &B) {
    return A.Space == B.Space && A.TypeName == B.TypeName;
  }
};

struct Kernel {
  std::string Name;
  std::vector<Parameter> Parameters;
  /// False if the preprocessor chooses among several definitions.
  bool HasOneSignature = true;
  uint32_t RequiredBlock[3] = {};
};

struct Program {
  std::vector<Kernel> Kernels;
  /// Whether a macro or an included file may define more kernels.
  bool MayHaveMore = false;
};

Program readProgram(llvm::StringRef Source);

/// A scalar or vector type of the language.
struct BuiltinType {
  bool IsFloat;
  bool IsSigned;
  uint32_t LaneBytes;
  /// A vector of three has room for four.
  uint32_t Lanes;
};
std::optional<BuiltinType> parseBuiltinType(llvm::StringRef Name);

/// The arguments that \p P takes.
SE_Parameter describeParameter(const Parameter &P, KernelTable &Table);

} // namespace streamexecutor::openclc

#endif // STREAMEXECUTOR_LIB_OPENCLC_SIGNATURES_H
