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
  HasShortBlocks = true;
}

void WholeEmitter::emitInstruction(const Instruction &I) {
  if (!I.Defs.empty() && Facts.getLikelyStride(I.Defs[0]))
    emitShadowed(I);
  else if (comparesStrides(I))
    emitComparison(I);
  else
    emit(I);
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
  if (const Stride Step = getLikelyStride(O)) {
    const Value First =
        wrap(B.CreateLoad(B.getInt64Ty(), getShadow(O.Index).FirstLane));
    if (IsScalar)
      return First;
    return branch(
        holds(O.Index), [&] { return Values{spread(First, *Step)}; },
        [&] {
          return Values{load(vectorOf(B.getInt64Ty()), locateVector(O.Index))};
        })[0];
  }
  llvm::AllocaInst *Slot = getSlot(O.Index);
  Value Kept = wrap(B.CreateLoad(Slot->getAllocatedType(), Slot));
  // As bits, predicates are combined by scalar instructions.
  if (O.isPredicate() && !IsScalar && Current->Meaning->Kind != Opcode::Select)
    return toPredicates(Kept.resize(Width, /*IsSigned=*/true));
  if (getStride(O))
    return Kept;
  if (O.isPredicate())
    Kept = toPredicates(Kept);
  return IsScalar ? wrap(B.CreateExtractElement(Kept, uint64_t(0))) : Kept;
}

void WholeEmitter::storeRegister(const Operand &O, Value New) {
  if (getLikelyStride(O))
    return store(New, locateVector(O.Index));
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
    Known = {allocate(B.getInt64Ty()), allocate(B.getInt1Ty()),
             allocate(vectorOf(B.getInt64Ty()))};
  return Known;
}

Value WholeEmitter::staysInRange(const Operand &O, ptx::Type T) {
  const int64_t Span = getStride(O).value_or(0) * (Width - 1);
  return (read(O, T) + Span).resize(64, T.isSigned()) ==
         read(O, T).resize(64, T.isSigned()) + Span;
}

void WholeEmitter::emitShadowed(const Instruction &I) {
  begin(I);
  IsScalar = true;
  Value Holds = scalar(1, 1);
  for (const unsigned Used : I.Uses)
    if (Facts.getLikelyStride(Used))
      Holds = Holds & holds(Used);
  if (Analysis::widens(I))
    Holds = Holds & staysInRange(operand(1), I.Types.back());
  const Value First = lower()[0].second;
  IsScalar = false;
  branch(
      Holds, [] { return Values(); },
      [&] {
        emit(I);
        return Values();
      });
  B.CreateStore(Holds, getShadow(I.Defs[0]).Holds);
  B.CreateStore(First, getShadow(I.Defs[0]).FirstLane);
}

bool WholeEmitter::comparesStrides(const Instruction &I) const {
  return I.Meaning->Kind == Opcode::Compare && I.Operands.size() == 3 &&
         I.Operands[0].Kind == Operand::Register && !getStride(I.Operands[0]) &&
         I.Types[0].isInteger() && I.Types[0].getBits() == 32 &&
         llvm::all_of(llvm::drop_begin(I.Operands), [&](const Operand &O) {
           return getStride(O) && llvm::isInt<24>(*getStride(O)) &&
                  !O.IsNegated && (O.Width == 32 || O.isConstant());
         });
}

/// A test of an index against a bound mostly goes one way for the whole warp,
/// which its first and last lanes tell.
void WholeEmitter::emitComparison(const Instruction &I) {
  begin(I);
  IsScalar = true;
  const bool IsOfUnsigned =
      I.has(Mod::Lo) || I.has(Mod::Ls) || I.has(Mod::Hi) || I.has(Mod::Hs);
  const ptx::Type T = IsOfUnsigned ? U32 : type();
  const Value First = in(1, T).resize(64, T.isSigned()) -
                      in(2, T).resize(64, T.isSigned()),
              Last = First + (*getStride(operand(1)) - *getStride(operand(2))) *
                                 (Width - 1);
  Value Agrees = staysInRange(operand(1), T) & staysInRange(operand(2), T);
  if (!I.has(Mod::Le) && !I.has(Mod::Gt) && !I.has(Mod::Ls) && !I.has(Mod::Hi))
    Agrees = Agrees & ~(First ^ Last).isNegative();
  if (!I.has(Mod::Lt) && !I.has(Mod::Ge) && !I.has(Mod::Lo) && !I.has(Mod::Hs))
    Agrees = Agrees & ~(-First ^ -Last).isNegative();
  const Value ForAll = lower()[0].second.resize(Width, /*IsSigned=*/true);
  IsScalar = false;
  storeRegister(I.Operands[0],
                toPredicates(branch(
                    Agrees, [&] { return Values{ForAll}; },
                    [&] { return Values{toBits(lower()[0].second)}; })[0]));
}

Value WholeEmitter::readBits(const Operand &Predicate) {
  const Value Bits =
      wrap(B.CreateLoad(B.getIntNTy(Width), getSlot(Predicate.Index)));
  return Predicate.IsNegated ? ~Bits : Bits;
}

void WholeEmitter::clear(unsigned Register) {
  llvm::AllocaInst *Slot = getSlot(Register);
  B.CreateStore(llvm::Constant::getNullValue(Slot->getAllocatedType()), Slot);
}

/// A shadow is saved as its first lane, whether its stride holds, and from here
/// on its vector.
constexpr uint64_t SavedVectorOffset = 64;

uint64_t WholeEmitter::getSavedBytes(const Program &P, const Analysis &Facts,
                                     unsigned Width, unsigned Register) {
  return (Facts.getLikelyStride(Register) ? SavedVectorOffset : 0) +
         llvm::divideCeil(P.RegisterBits[Register] *
                              (Facts.getStride(Register) ? 1 : Width),
                          8);
}

void WholeEmitter::copyUnless(Value Holds, Value To, Value From) {
  branch(
      Holds, [] { return Values(); },
      [&] {
        store(load(vectorOf(B.getInt64Ty()), From), To);
        return Values();
      });
}

void WholeEmitter::save(unsigned Register, Value At, bool IsMasked) {
  if (Facts.getLikelyStride(Register)) {
    store(wrap(B.CreateLoad(B.getInt64Ty(), getShadow(Register).FirstLane)),
          At);
    store(holds(Register).resize(8), At + sizeof(uint64_t));
    return copyUnless(holds(Register), At + SavedVectorOffset,
                      locateVector(Register));
  }
  llvm::Type *T = getSlot(Register)->getAllocatedType();
  Value Kept = wrap(B.CreateLoad(T, getSlot(Register)));
  if (IsMasked && !Facts.getStride(Register))
    Kept = T->isVectorTy() ? toPredicates(Mask).select(Kept, load(T, At))
                           : (Kept & Mask) | (load(T, At) & ~Mask);
  store(Kept, At);
}

void WholeEmitter::restore(unsigned Register, Value At) {
  if (!Facts.getLikelyStride(Register)) {
    B.CreateStore(load(getSlot(Register)->getAllocatedType(), At),
                  getSlot(Register));
    return;
  }
  B.CreateStore(load(B.getInt64Ty(), At), getShadow(Register).FirstLane);
  B.CreateStore(load(B.getInt8Ty(), At + sizeof(uint64_t)) != 0,
                getShadow(Register).Holds);
  copyUnless(holds(Register), locateVector(Register), At + SavedVectorOffset);
}

void WholeEmitter::callRoutine(const Operand &Entry, Value Frame) {
  returnUnless(wrap(B.CreateCall(Functions[Entry.Bits],
                                 {State, Mask.resize(32), Warp, Frame})) != 0);
}

} // namespace streamexecutor::ptxcpu
