//===- Integer.cpp - Integer arithmetic -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "platforms/ptx-cpu/Instructions/Families.h"

namespace streamexecutor::ptxcpu {

namespace {

/// Applies \p Apply to two operands, or to each half of two pairs.
template <typename F> void lowerHalves(Emitter &E, F Apply) {
  const Value A = E.in(1), B = E.in(2);
  E.out(E.type().Lanes == 1 ? Apply(A, B)
                            : pack({Apply(A.part(0, 16), B.part(0, 16)),
                                    Apply(A.part(1, 16), B.part(1, 16))}));
}

Operand getCarry() { return Operand::makeRegister(Program::Carry, 1); }

/// Adds or subtracts, with whatever carries the instruction has.
Value accumulate(Emitter &E, Value A, Value B, bool Subtracts) {
  if (E.take(Mod::Sat))
    return A.call(
        Subtracts ? llvm::Intrinsic::ssub_sat : llvm::Intrinsic::sadd_sat, {B});
  // The flag is the adder's own: after a subtraction, it says that there was no
  // borrow.
  const bool HasCarry = E.get().Meaning->Flags & Opcode::ReadsCarry;
  const Value Addend = Subtracts ? ~B : B;
  const Value CarryIn = HasCarry ? E.read(getCarry(), Pred).resize(A.getBits())
                                 : A.like(Subtracts);
  const Value Sum = HasCarry ? A + Addend + CarryIn : Subtracts ? A - B : A + B;
  if (E.take(Mod::Cc))
    E.write(getCarry(), ((A & Addend) | ((A | Addend) & ~Sum)).isNegative());
  return Sum;
}

template <bool Subtracts> void lowerAdd(Emitter &E) {
  lowerHalves(E,
              [&](Value A, Value B) { return accumulate(E, A, B, Subtracts); });
}

Value multiplyHigh(Value A, Value B, bool IsSigned) {
  const unsigned Bits = A.getBits();
  if (Bits < 64)
    return (A.resize(2 * Bits, IsSigned) * B.resize(2 * Bits, IsSigned))
        .part(1, Bits);
  const Value ALow = A & UINT32_MAX, BLow = B & UINT32_MAX, AHigh = A >> 32,
              BHigh = B >> 32;
  const Value Middle = AHigh * BLow + (ALow * BLow >> 32);
  const Value High = AHigh * BHigh + (Middle >> 32) +
                     ((ALow * BHigh + (Middle & UINT32_MAX)) >> 32);
  return IsSigned ? High - (A.ashr(63) & B) - (B.ashr(63) & A) : High;
}

Value multiply(Emitter &E) {
  const ptx::Type T = E.type();
  const Value A = E.in(1), B = E.in(2);
  const int Part = E.takeOneOf({Mod::Lo, Mod::Hi, Mod::Wide});
  if (Part < 0 || (Part == 2 && T.LaneBits == 64))
    E.fail("expected .lo, .hi or, below 64 bits, .wide");
  if (E.getName().contains("24")) {
    auto Narrow = [&](Value X) {
      return X.resize(24).resize(64, T.isSigned());
    };
    return (Narrow(A) * Narrow(B) >> (Part == 1 ? 16 : 0)).resize(32);
  }
  if (Part == 2)
    return A.resize(2 * T.LaneBits, T.isSigned()) *
           B.resize(2 * T.LaneBits, T.isSigned());
  return Part == 1 ? multiplyHigh(A, B, T.isSigned()) : A * B;
}

void lowerMultiply(Emitter &E) { E.out(multiply(E)); }

void lowerMultiplyAdd(Emitter &E) {
  const Value Product = multiply(E);
  E.out(accumulate(
      E, Product, E.in(3, {E.type().Kind, uint8_t(Product.getBits())}), false));
}

/// The ISA leaves division by zero open. This gives all ones, as GPUs do.
template <bool IsRemainder> void lowerDivide(Emitter &E) {
  const bool IsSigned = E.type().isSigned();
  const Value A = E.in(1), B = E.in(2);
  const Value Top = IsSigned ? A.abs() : A,
              Bottom = (IsSigned ? B.abs() : B).max(1);
  // No processor divides vectors of integers, but doubles are exact to 53 bits.
  Value Quotient = E.isScalar() || B.isConstant() ? Top / Bottom
                   : A.getBits() == 64
                       ? E.callOut(callouts::divide, {Top, Bottom}, 1)[0]
                       : (Top.toFloat(64) / Bottom.toFloat(64))
                             .toInteger(32, false)
                             .resize(A.getBits());
  if (IsSigned)
    Quotient = Quotient.unless((A ^ B).isNegative(), -Quotient);
  E.out((IsRemainder ? A - Quotient * B : Quotient).unless(B == 0, -1));
}

template <bool IsMax> void lowerExtreme(Emitter &E) {
  const bool IsSigned = E.type().isSigned(), Rectifies = E.take(Mod::Relu);
  lowerHalves(E, [&](Value A, Value B) {
    const Value Extreme = IsMax ? A.max(B, IsSigned) : A.min(B, IsSigned);
    return Rectifies ? Extreme.max(0, true) : Extreme;
  });
}

void lowerAbsoluteDifference(Emitter &E) {
  const Value A = E.in(1), B = E.in(2);
  E.out(A.max(B, E.type().isSigned()) - A.min(B, E.type().isSigned()) +
        E.in(3));
}

template <unsigned Count> void lowerDotProduct(Emitter &E) {
  const Value A = E.in(1), B = E.in(2);
  const unsigned First =
      Count == 2 && E.takeOneOf({Mod::Lo, Mod::Hi}) == 1 ? 2 : 0;
  Value Sum = E.in(3);
  for (unsigned I = 0; I < Count; ++I)
    Sum = Sum + A.part(I, 32 / Count).resize(32, E.type().isSigned()) *
                    B.part(First + I, 8).resize(32, E.type(1).isSigned());
  E.out(Sum);
}

} // namespace

void callouts::divide(Lanes &L) {
  L.forEachActive([&](unsigned I) { L.Values[0][I] /= L.Values[1][I]; });
}

llvm::ArrayRef<Opcode> getIntegerOpcodes() {
  constexpr const char *Numbers = "u16 u32 u64 s16 s32 s64",
                       *WithPairs = "u16 u32 u64 s16 s32 s64 u16x2 s16x2";
  constexpr unsigned Pure = Opcode::Pure,
                     Chained = Opcode::Pure | Opcode::ReadsCarry;
  static constexpr Opcode Table[] = {
      {"add", WithPairs, Pure, lowerAdd<false>, Opcode::Add},
      {"sub", WithPairs, Pure, lowerAdd<true>, Opcode::Subtract},
      {"addc", Numbers, Chained, lowerAdd<false>},
      {"subc", Numbers, Chained, lowerAdd<true>},
      {"mul", Numbers, Pure, lowerMultiply, Opcode::Multiply},
      {"mul24", "u32 s32", Pure, lowerMultiply},
      {"mad", Numbers, Pure, lowerMultiplyAdd, Opcode::Multiply},
      {"mad24", "u32 s32", Pure, lowerMultiplyAdd},
      {"madc", Numbers, Chained, lowerMultiplyAdd},
      {"div", Numbers, Pure, lowerDivide<false>},
      {"rem", Numbers, Pure, lowerDivide<true>},
      {"min", WithPairs, Pure, lowerExtreme<false>},
      {"max", WithPairs, Pure, lowerExtreme<true>},
      {"abs", "s16 s32 s64", Pure, [](Emitter &E) { E.out(E.in(1).abs()); }},
      {"neg", "s16 s32 s64", Pure, [](Emitter &E) { E.out(-E.in(1)); }},
      {"sad", Numbers, Pure, lowerAbsoluteDifference},
      {"dp2a", "u32 s32", Pure, lowerDotProduct<2>},
      {"dp4a", "u32 s32", Pure, lowerDotProduct<4>},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
