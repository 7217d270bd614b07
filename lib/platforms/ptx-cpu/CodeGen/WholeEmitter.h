//===- WholeEmitter.h - Registers as LLVM's variables -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_WHOLEEMITTER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_WHOLEEMITTER_H

#include "platforms/ptx-cpu/CodeGen/Emitter.h"

namespace streamexecutor::ptxcpu {

/// Emits a function of a kernel that is compiled whole. Its first argument is
/// the address of the BlockState.
class WholeEmitter final : public Emitter {
public:
  /// \p Functions are by their numbers among the program's entries.
  WholeEmitter(const Program &P, const Analysis &Facts, const Variant &V,
               llvm::ArrayRef<llvm::Function *> Functions, size_t Number);

  void emitInstruction(const Instruction &I);

  /// The lanes in which a predicate that has no stride holds.
  Value readBits(const Operand &Predicate);

  void clear(unsigned Register);
  /// Copies a register to \p At. With \p IsMasked, only its active lanes.
  void save(unsigned Register, Value At, bool IsMasked);
  void restore(unsigned Register, Value At);
  /// How much room that takes.
  static uint64_t getSavedBytes(const Program &P, const Analysis &Facts,
                                unsigned Width, unsigned Register);

  Stride getStride(const Operand &O) const override {
    return Facts.getStride(O);
  }
  Stride getLikelyStride(const Operand &O) const override {
    return O.Kind == Operand::Register ? Facts.getLikelyStride(O.Index)
                                       : Stride();
  }
  Value hasLikelyStride(const Operand &O) override { return holds(O.Index); }
  void callRoutine(const Operand &Entry, Value Frame) override;

  /// The block that is being emitted.
  unsigned BlockIndex = 0;

private:
  /// Stands for a vector that has a likely stride, so that the usual access
  /// needs none of its arithmetic. Only while the stride does not hold is the
  /// vector itself kept, in memory.
  struct Shadow {
    llvm::AllocaInst *FirstLane, *Holds, *Vector;
  };

  /// Any other register: a scalar or a vector, or bits for a vector of
  /// predicates.
  llvm::AllocaInst *getSlot(unsigned Register);

  Value loadRegister(const Operand &O) override;
  void storeRegister(const Operand &O, Value New) override;
  bool holdsLoose(unsigned Register) const override {
    return Facts.isLoose(Register);
  }
  bool takesLoose(unsigned Register) const override {
    return Facts.isLoose(Register);
  }

  Shadow getShadow(unsigned Register);
  Value holds(unsigned Register) {
    return wrap(B.CreateLoad(B.getInt1Ty(), getShadow(Register).Holds));
  }
  Value locateVector(unsigned Register) {
    return wrap(B.CreatePtrToInt(getShadow(Register).Vector, B.getInt64Ty()));
  }
  void copyUnless(Value Holds, Value To, Value From);
  /// Whether the values of \p O, which has a stride, go from lane to lane
  /// without wrapping round the range of \p T.
  Value staysInRange(const Operand &O, ptx::Type T);
  void emitShadowed(const Instruction &I);
  bool comparesStrides(const Instruction &I) const;
  void emitComparison(const Instruction &I);

  const Analysis &Facts;
  const llvm::ArrayRef<llvm::Function *> Functions;
  std::vector<llvm::AllocaInst *> Slots;
  std::map<unsigned, Shadow> Shadows;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_WHOLEEMITTER_H
