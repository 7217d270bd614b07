//===- Body.h - The statements of a PTX function ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PTX_BODY_H
#define STREAMEXECUTOR_LIB_PTX_BODY_H

#include "PTX/Module.h"
#include "Support/Movable.h"

namespace streamexecutor::ptx {

/// The deepest that blocks, operands, expressions and initializers may nest.
constexpr unsigned MaxNesting = 256;

/// A constant expression's value, or a name with a constant added.
struct Operand {
  enum KindTy : uint8_t {
    Integer,
    /// Bits holds a double.
    Double,
    /// Bits holds a float, written as 0fXXXXXXXX.
    Single,
    /// A register, a variable, a label, a function or `_`, plus Bits.
    Name,
    /// `[Parts[0]]`. A texture's has more parts.
    Address,
    /// `{Parts...}`
    Vector,
    /// `(Parts...)`, in a call.
    List,
    /// `Parts[0]|Parts[1]`
    Pair,
    /// `Text(Parts[0])`, in an initializer: generic(), or a mask of one byte.
    Applied,
  };
  KindTy Kind = Integer;
  /// Whether a `!` comes first.
  bool IsNegated = false;
  /// Whether a `-` comes before a name.
  bool IsMinus = false;
  bool IsUnsigned = false;
  uint64_t Bits = 0;
  /// The name. For other kinds, just where the operand begins.
  llvm::StringRef Text;
  /// What follows the name, such as ".x".
  llvm::StringRef Selector;
  std::vector<Operand> Parts;
};

struct Instruction {
  SE_MOVABLE(Instruction);

  /// Such as "ld".
  llvm::StringRef Opcode;
  /// Each with its dot.
  llvm::SmallVector<llvm::StringRef, 4> Modifiers;
  std::vector<Operand> Operands;
  /// The predicate, which has no Text if there is none.
  Operand Guard;
  unsigned Scope = 0;

  /// Such as "ld.global.f32".
  std::string getName() const;
};

/// One label, or as in `L<2>` those from L0 to L1.
struct LabelRange {
  llvm::StringRef Name;
  std::optional<uint64_t> Count;
};

struct Label {
  llvm::StringRef Name;
  /// The index of the instruction that follows.
  size_t Position;
  /// The entries of a .branchtargets list.
  std::vector<LabelRange> Targets;
};

/// What one pair of braces declares.
struct Scope {
  /// The function's own scope, number zero, is its own parent.
  unsigned Parent = 0;
  std::vector<Variable> Variables;
  std::vector<Label> Labels;
};

struct Body {
  std::vector<Scope> Scopes;
  std::vector<Instruction> Instructions;

  /// What it declares for more than itself. The Module has all of this too.
  struct ForModule {
    std::vector<Variable> Parameters;
    std::vector<Function> Prototypes;
    std::vector<std::pair<llvm::StringRef, llvm::StringRef>> Aliases;
    std::optional<Target> LastTarget;
  } Outer;
};

/// Checks syntax only, and so accepts instructions that it has never heard of.
Expected<Body> parseBody(const Module &M, const Function &F);

/// Reads one operand, or one initializer.
Operand parseOperand(Lexer &Tokens);

} // namespace streamexecutor::ptx

#endif // STREAMEXECUTOR_LIB_PTX_BODY_H
