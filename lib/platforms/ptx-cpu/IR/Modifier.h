//===- Modifier.h - An instruction's modifiers ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_MODIFIER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_MODIFIER_H

#include "PTX/Types.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace streamexecutor::ptxcpu {

/// A modifier that is neither a type nor a matrix shape.
enum class Mod : uint8_t {
#define SE_MODIFIER(Name, Spelling) Name,
#include "platforms/ptx-cpu/IR/Modifiers.def"
};

/// \p Word has no dot. A qualifier that changes nothing here, as in
/// `shared::cta` or `L2::evict_last`, is dropped.
std::optional<Mod> parseModifier(llvm::StringRef Word);
llvm::StringRef getSpelling(Mod M);

/// Whether \p M makes an access one that other threads see as it happens.
bool isStrongOrder(Mod M);

/// Generic if \p M names no state space.
ptx::Space getSpace(Mod M);

/// Such as `m16n8k8`. An extent that is not given is zero.
struct MatrixShape {
  uint16_t M = 0, N = 0, K = 0;

  static std::optional<MatrixShape> parse(llvm::StringRef Word);

  friend bool operator==(MatrixShape A, MatrixShape B) {
    return A.M == B.M && A.N == B.N && A.K == B.K;
  }
  friend bool operator!=(MatrixShape A, MatrixShape B) { return !(A == B); }
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_MODIFIER_H
