//===- Argument.h - A kernel's argument on the command line -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_RUN_ARGUMENT_H
#define STREAMEXECUTOR_TOOLS_SE_RUN_ARGUMENT_H

#include "streamexecutor/DynamicKernel.h"
#include "streamexecutor/Error.h"

namespace streamexecutor::run {

/// One of i8 to i64, u8 to u64, f32 and f64.
struct ElementType {
  const char *Name;
  size_t Bytes;
  SE_ElementType Elements;
  /// Appends the value's bytes. False if \p Text is not one of this type.
  bool (*Parse)(llvm::StringRef Text, std::string &Bytes);
  std::string (*Format)(const char *Value);
  void (*Add)(const char *Value, KernelArgumentList &Arguments);
};

struct Argument {
  enum KindTy { Value, Buffer, Zeros, File, Shared } Kind = Value;
  /// Null for shared memory.
  const ElementType *Type = nullptr;
  /// A value's or a buffer's bytes, or a file's path.
  std::string Data;
  /// The size of zeros or of shared memory.
  size_t Bytes = 0;
};

Expected<Argument> parseArgument(llvm::StringRef Text);

/// Reads `X[,Y[,Z]]`.
Expected<GridDimensions> parseDimensions(llvm::StringRef Text);

/// Lists the elements, with the middle left out if there are many.
std::string formatElements(const ElementType &Type, llvm::StringRef Bytes);

} // namespace streamexecutor::run

#endif // STREAMEXECUTOR_TOOLS_SE_RUN_ARGUMENT_H
