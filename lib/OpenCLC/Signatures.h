//===- Signatures.h - What a compiler tells of OpenCL kernels -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Nothing here reads OpenCL C. The facts come from a driver's compiler or,
/// where there is none, from Clang.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_OPENCLC_SIGNATURES_H
#define STREAMEXECUTOR_LIB_OPENCLC_SIGNATURES_H

#include "Image/SourceTypes.h"
#include "Support/KernelTable.h"

namespace streamexecutor::openclc {

/// In the order of SPIR's numbers.
enum class AddressSpace { Private, Global, Constant, Local };

struct Parameter {
  AddressSpace Space = AddressSpace::Private;
  /// A value's type, or what a pointer points to, as the compiler spells it. It
  /// is empty if the compiler does not tell.
  std::string TypeName;
  bool IsConst = false;
  /// Whether it is a handle, such as an image, that no argument can stand for.
  bool IsOpaque = false;

  /// The language's own name for the type, such as "float4", if it has one.
  std::string Builtin;
  /// The size of any other type, or zero if that is not known.
  uint32_t Bytes = 0;
};

struct Kernel {
  std::string Name;
  std::vector<Parameter> Parameters;
  uint32_t RequiredBlock[3] = {};
};
using KernelList = std::vector<Kernel>;

/// Takes what clGetKernelArgInfo tells. Only an image or a pipe \p HasAccess.
Parameter makeParameter(AddressSpace Space, llvm::StringRef Type, bool IsConst,
                        bool HasAccess);

/// Adds the kernel, and the arguments that it takes, to \p Table.
SE_KernelInfo &describeKernel(const Kernel &K, KernelTable &Table);

/// The form in which an exported binary keeps its signatures.
std::string encodeKernels(const KernelList &Kernels);
Expected<KernelList> decodeKernels(llvm::StringRef Text);

} // namespace streamexecutor::openclc

#endif // STREAMEXECUTOR_LIB_OPENCLC_SIGNATURES_H
