//===- WholeEmitter.cpp - Registers as LLVM's variables -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/WholeEmitter.h"

namespace streamexecutor::ptxcpu {

WholeEmitter::WholeEmitter(const Program &P, const Analysis &Facts,
                           const Variant &V,
                           llvm::ArrayRef<llvm::Function *> Functions,
                           size_t Number)
    : Emitter(P, *Functions[Number], V.Width, V.IsChecked), Facts(Facts),
      Functions(Functions), Slots(P.RegisterBits.size()) {
  State = wrap(F.getArg(0));
  IsInRows = V.IsInRows;
}

void WholeEmitter::emit(const Instruction &Next) {
  Emitter::emit(Next);
  if (!Next.Defs.empty() && Facts.getLikelyStride(Next.Defs[0]))
    emitShadow(Next.Defs[0]);
}

llvm::AllocaInst *WholeEmitter::getSlot(unsigned Register) {
  if (Slots[Register])
    return Slots[Register];
  const unsigned Bits = P.RegisterBits[Register];
  return Slots[Register] =
             allocate(Facts.getStride(Register) ? B.getIntNTy(Bits)
                      : Bits == 1               ? B.getIntNTy(Width)
                                                : vectorOf(B.getIntNTy(Bits)));
}

Value WholeEmitter::loadRegister(const Operand &O) {
  llvm::AllocaInst *Slot = getSlot(O.Index);
  Value Kept = wrap(B.CreateLoad(Slot->getAllocatedType(), Slot));
  if (getStride(O))
    return Kept;
  if (O.isPredicate())
    Kept = toPredicates(Kept);
  if (!IsScalar)
    return Kept;
  return wrap(getLikelyStride(O)
                  ? B.CreateLoad(B.getInt64Ty(), getShadow(O.Index).FirstLane)
                  : B.CreateExtractElement(Kept, uint64_t(0)));
}

void WholeEmitter::storeRegister(const Operand &O, Value New) {
  llvm::AllocaInst *Slot = getSlot(O.Index);
  const bool IsBits = !IsScalar && O.isPredicate();
  Value Kept = IsBits ? toBits(New) : New;
  if (Facts.needsMask(O.Index, BlockIndex)) {
    const Value Old = wrap(B.CreateLoad(Kept.getType(), Slot));
    Kept = IsBits ? (Kept & Mask) | (Old & ~Mask)
                  : toPredicates(Mask).select(Kept, Old);
  }
  B.CreateStore(Kept, Slot);
}

WholeEmitter::Shadow WholeEmitter::getShadow(unsigned Register) {
  Shadow &Known = Shadows[Register];
  if (!Known.Holds)
    Known = {allocate(B.getInt64Ty()), allocate(B.getInt1Ty())};
  return Known;
}

void WholeEmitter::emitShadow(unsigned Register) {
  IsScalar = true;
  Value Holds = scalar(1, 1);
  for (const unsigned Used : Current->Uses)
    if (Facts.getLikelyStride(Used))
      Holds = Holds & holds(Used);
  if (Analysis::widens(*Current)) {
    const ptx::Type From = Current->Types.back();
    const int64_t Span = getStride(operand(1)).value_or(0) * (Width - 1);
    Holds = Holds & ((in(1, From) + Span).resize(64, From.isSigned()) ==
                     in(1, From).resize(64, From.isSigned()) + Span);
  }
  const Shadow Made = getShadow(Register);
  B.CreateStore(Holds, Made.Holds);
  for (const auto &Result : lower())
    B.CreateStore(Result.second, Made.FirstLane);
  IsScalar = false;
}

void WholeEmitter::callRoutine(const Operand &Entry, Value Frame) {
  B.CreateCall(Functions[Entry.Bits], {State, Mask.resize(32), Warp, Frame});
}

} // namespace streamexecutor::ptxcpu
