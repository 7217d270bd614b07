//===- LaunchArguments.h - Checking and completing arguments ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A careful launch first makes sure of its arguments' types: it checks those
/// that were given, or infers them from the code. It then resolves the
/// arguments to the buffers that its command uses.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CAPI_LAUNCHARGUMENTS_H
#define STREAMEXECUTOR_LIB_CAPI_LAUNCHARGUMENTS_H

#include "Core/Queue/Queue.h"

namespace streamexecutor::detail {

/// Fails unless the arrays agree with the types, and those with the code.
Error checkArguments(const KernelImpl &Kernel, const se_arguments &Arguments);

/// Gives types to the values of se_launch(), from the code's own.
class InferredArguments {
public:
  Error infer(const ParameterList &Code, llvm::ArrayRef<void *> Values,
              size_t SharedBytes);

  /// The result lacks the lists of parameters and of memory, which
  /// ResolvedArguments does not read.
  se_arguments get() const;

private:
  Error add(size_t Index, const SE_Parameter &Parameter, const void *Value);
  void addShared(size_t Bytes);
  void append(uint8_t Type, uint32_t Kind, const void *Address, size_t Bytes);

  llvm::SmallVector<uint8_t, 16> Types;
  llvm::SmallVector<se_argument_type, 16> Signature;
  llvm::SmallVector<const void *, 16> Addresses;
  llvm::SmallVector<size_t, 16> Sizes;
  llvm::SmallVector<MemoryRange, 16> Ranges;
  size_t AllSharedBytes = 0;
};

/// A launch's arguments, with each address replaced by the range that it stands
/// for.
class ResolvedArguments {
public:
  Error resolve(const Queue &On, KernelImpl &Kernel, const se_arguments &Given);

  SE_Arguments Packed = {};
  llvm::SmallVector<BufferUse, 16> Uses;
  /// The kernel, and the buffers that raw pointers lead into.
  llvm::SmallVector<Resource *, 4> Needed;
  bool HasUnknownUses = false;

private:
  Error addMemory(const Queue &On, size_t Index, se_argument_type Type,
                  bool NeedsSize);

  llvm::SmallVector<const void *, 16> Addresses, Parameters;
  /// It never grows past what is reserved, since Addresses points into it.
  llvm::SmallVector<MemoryRange, 16> Found;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CAPI_LAUNCHARGUMENTS_H
