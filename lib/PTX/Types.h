//===- Types.h - PTX's types and state spaces -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_TYPES_H
#define STREAMEXECUTOR_LIB_PTX_TYPES_H

#include "llvm/ADT/StringRef.h"
#include <optional>

namespace streamexecutor::ptx {

/// A fundamental type, or a packed one such as .f16x2.
struct Type {
  enum KindTy : uint8_t {
    Bits,
    Unsigned,
    Signed,
    Float,
    BFloat,
    TensorFloat,
    E4M3,
    E5M2,
    Predicate,
    Texture,
    Sampler,
    Surface,
  };
  KindTy Kind = Bits;
  uint8_t LaneBits = 0;
  uint8_t Lanes = 1;

  unsigned getBits() const { return LaneBits * Lanes; }
  unsigned getBytes() const { return (getBits() + 7) / 8; }
  bool isSigned() const { return Kind == Signed; }
  bool isInteger() const { return Kind <= Signed; }
  bool isFloat() const { return Kind >= Float && Kind <= E5M2; }
  bool isOpaque() const { return Kind >= Texture; }
  Type getLane() const { return {Kind, LaneBits, 1}; }
  /// With its dot.
  llvm::StringRef getName() const;

  friend bool operator==(Type A, Type B) {
    return A.Kind == B.Kind && A.LaneBits == B.LaneBits && A.Lanes == B.Lanes;
  }
  friend bool operator!=(Type A, Type B) { return !(A == B); }
};

enum class Space : uint8_t {
  Generic,
  Register,
  Global,
  Constant,
  Shared,
  Local,
  Parameter,
  Texture,
};

/// Drops what only narrows a word's meaning, such as `::cta` or a bank's `[2]`.
llvm::StringRef dropQualifier(llvm::StringRef Directive);

std::optional<Type> parseType(llvm::StringRef Directive);
std::optional<Space> parseSpace(llvm::StringRef Directive);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_TYPES_H
