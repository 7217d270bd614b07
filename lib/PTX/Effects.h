//===- Effects.h - The memory that a kernel may touch -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A wrong "does not write" is a silent race, so what is not proved is unknown.
/// One thing is taken on trust: a buffer's address plus an offset stays within
/// that buffer.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_EFFECTS_H
#define STREAMEXECUTOR_LIB_PTX_EFFECTS_H

#include "PTX/Module.h"
#include "llvm/ADT/SmallBitVector.h"
#include <memory>

namespace streamexecutor::ptx {

struct Effects {
  /// One bit for each parameter, set for a buffer that the kernel may write or
  /// whose address it stores. If IsUnknown, it is set for every buffer.
  llvm::SmallBitVector Written;
  /// Whether it may touch memory through anything but its buffer parameters.
  /// Reading the module's variables does not count, but writing one does.
  bool IsUnknown = false;
  /// Whether it or a callee names a .global or .const variable of the module,
  /// a texture or a surface.
  bool NamesVariables = false;
  /// Whether it may write such a variable, or lets the address of one escape.
  bool MayChangeVariables = false;
  /// For each parameter, 4 or 8 if all accesses that were seen through it are
  /// of floats of that size, and otherwise zero. It may be empty.
  llvm::SmallVector<uint8_t, 16> FloatBytes = {};
};

/// Indexes a module once, and parses each body at most once. Not thread-safe.
class EffectFinder {
public:
  /// \p M must outlive this.
  explicit EffectFinder(const Module &M);
  ~EffectFinder();

  /// \p IsBuffer has one bit for each parameter, set if the launch passes a
  /// buffer there. A kernel that is missing, or whose body (or a callee's) does
  /// not parse, gets the worst answer.
  Effects find(llvm::StringRef Kernel, const llvm::SmallBitVector &IsBuffer);

private:
  struct Index;
  std::unique_ptr<Index> TheIndex;
};

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_EFFECTS_H
