//===- Decoder.h - Reads one instruction's fields ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_DECODER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_DECODER_H

#include "platforms/ptx-cpu/IR/Program.h"

namespace streamexecutor::ptxcpu {

constexpr ptx::Type Pred = {ptx::Type::Predicate, 1},
                    U32 = {ptx::Type::Unsigned, 32},
                    S32 = {ptx::Type::Signed, 32},
                    U64 = {ptx::Type::Unsigned, 64},
                    F16 = {ptx::Type::Float, 16}, F32 = {ptx::Type::Float, 32},
                    F64 = {ptx::Type::Float, 64};

/// An instruction is refused if it has a modifier, a type, a shape or an
/// operand that is never asked for. After a failure, which is kept, all give
/// harmless defaults, so that a caller need not check each step.
class Decoder {
public:
  explicit Decoder(const Program &P) : P(P) {}

  const Instruction &get() const { return *Current; }
  llvm::StringRef getName() const { return Current->Meaning->Name; }

  ptx::Type type(size_t Index = 0);
  size_t countOperands() const { return Current->Operands.size(); }
  const Operand &operand(size_t Index);
  MatrixShape takeShape();

  /// Whether it has the modifier.
  bool take(Mod M);
  /// The position of the first of \p Choices that it has, or -1.
  int takeOneOf(llvm::ArrayRef<Mod> Choices);
  /// Lets any of these pass, as they mean nothing here.
  void ignore(llvm::ArrayRef<Mod> Modifiers);
  /// Lets pass those that advise caches, or that give an order or a scope.
  void ignoreHints();
  /// Lets pass the operand that `.L2::cache_hint` adds at the end. Returns how
  /// many others there are.
  size_t ignorePolicy();

  struct StateSpace {
    ptx::Space Where = ptx::Space::Generic;
    /// For shared memory, whether it may be that of another block.
    bool IsCluster = false;
  };
  /// Takes the next state space among the modifiers.
  StateSpace takeSpace();

  /// Takes .v2, .v4 or .v8, and checks that \p List is that long.
  llvm::ArrayRef<Operand> takeVector(const Operand &List);

  void fail(const Twine &Reason, ErrorKind Kind = ErrorKind::CompileFailure);
  bool hasFailed() const { return Failure.has_value(); }
  Error takeError() const {
    return Failure ? make_error(*Failure) : Error::success();
  }

  const Program &P;

protected:
  void begin(const Instruction &Next);
  /// Fails if anything has not been asked for.
  void checkAllTaken();

  const Instruction *Current = nullptr;

private:
  llvm::SmallVector<bool, 8> IsTaken;
  size_t OperandsRead = 0, TypesRead = 0;
  bool IsShapeTaken = false;
  std::optional<ErrorDetails> Failure;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_IR_DECODER_H
