//===- MemoryUse.h - What an instruction does to memory ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_MEMORYUSE_H
#define STREAMEXECUTOR_LIB_PTX_MEMORYUSE_H

#include "PTX/Body.h"

namespace streamexecutor::ptx {

bool hasModifier(const Instruction &I, llvm::StringRef Modifier);

/// One operand in brackets, and what is done there.
struct MemoryUse {
  /// What is inside the brackets.
  const Operand *Address;
  Space Where;
  bool IsWrite;

  bool mayBeGlobal() const {
    return Where == Space::Global || Where == Space::Generic;
  }
};

/// Empty for an instruction that is known to touch no memory. Gives nothing for
/// one that is not known, or that reaches memory by other means than an
/// address: a call, a texture, a surface or a tensor map.
std::optional<llvm::SmallVector<MemoryUse, 2>>
findMemoryUses(const Instruction &I);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_MEMORYUSE_H
