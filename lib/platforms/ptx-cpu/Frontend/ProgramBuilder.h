//===- ProgramBuilder.h - Appending to a program ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_PROGRAMBUILDER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_PROGRAMBUILDER_H

#include "platforms/ptx-cpu/IR/Program.h"

#include <optional>

namespace streamexecutor::ptxcpu {

/// It keeps the first failure, and does no harm after one.
class ProgramBuilder {
public:
  explicit ProgramBuilder(Program &P) : P(P) { Current = addBlock(); }

  Operand addRegister(unsigned Bits);
  Operand getRegister(unsigned Index) const {
    return Operand::makeRegister(Index, P.RegisterBits[Index]);
  }
  /// Adds what puts the address of one of the module's variables in a register.
  Operand getAddress(const char *Memory);
  static Operand getSpecial(llvm::StringRef Name);
  Operand getFrameAddress(uint64_t Offset) const;

  unsigned addBlock();
  void setBlock(unsigned Index) { Current = Index; }
  unsigned getBlock() const { return Current; }

  /// Each of these ends the block, and goes on in a new one.
  void jump(unsigned Target);
  void jumpIf(const Operand &Condition, unsigned Target);
  void exit() { Current = addBlock(); }

  /// Goes on in \p Target.
  void fallInto(unsigned Target);

  /// Modifiers have their dots.
  void add(llvm::StringRef Name, llvm::ArrayRef<llvm::StringRef> Modifiers,
           std::vector<Operand> Operands);

  /// Moves \p Bytes between two places, each an address or a value.
  void copy(const Operand &To, const Operand &From, uint64_t Bytes);

  void fail(ErrorKind Kind, const Twine &Reason);
  bool hasFailed() const { return Failure.has_value(); }
  Error takeError() const {
    return Failure ? make_error(*Failure) : Error::success();
  }
  size_t getInstructionCount() const { return InstructionCount; }

  Program &P;
  /// The source that instructions and failures are put down to.
  llvm::StringRef Text;
  /// The register that points at the current function's frame.
  Operand Frame;

private:
  void append(Instruction I, llvm::StringRef Name);
  /// Replaces each special register in \p O with a copy of it.
  void copySpecials(Operand &O);
  void yieldIf(Operand Condition);
  void pauseForWarp(const Instruction &I);
  /// Makes \p I come from Text, and finds its registers.
  void complete(Instruction &I);
  void addBarrier(Instruction I);
  void addClusterBarrier(Instruction I, llvm::StringRef Name);
  void copyInLoop(const Operand &To, const Operand &From, uint64_t Bytes,
                  uint64_t Step);
  void pause(Pause Why, const Operand &Members);

  unsigned Current = 0;
  size_t InstructionCount = 0;
  std::optional<ErrorDetails> Failure;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_FRONTEND_PROGRAMBUILDER_H
