//===- Rounding.cpp - Float formats and rounding modes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Rounding.h"

#include <cmath>

namespace streamexecutor::ptxcpu {

namespace {

struct Format {
  explicit Format(ptx::Type T) {
    const bool IsTensor = T.Kind == ptx::Type::TensorFloat;
    Exponent = T.Kind == ptx::Type::E4M3                         ? 4
               : T.LaneBits == 64                                ? 11
               : T.LaneBits == 32 || T.Kind == ptx::Type::BFloat ? 8
                                                                 : 5;
    Mantissa = IsTensor ? 10 : T.LaneBits - 1 - Exponent;
    Bias = (1 << (Exponent - 1)) - 1;
    Sign = uint64_t(1) << (Exponent + Mantissa);
    // E4M3 has no infinity, and only one NaN.
    FirstSpecial =
        T.Kind == ptx::Type::E4M3 ? Sign - 1 : Sign - (uint64_t(1) << Mantissa);
  }

  int Exponent, Mantissa, Bias;
  uint64_t Sign, FirstSpecial;
};

/// Both take and give a format's magnitudes in 32 bits.
Value decode(Value Magnitude, const Format &F) {
  const Value Aligned = Magnitude << (23 - F.Mantissa);
  if (F.Exponent == 8)
    return Aligned.asFloat();
  const Value Normal =
      (Aligned + ((127 - F.Bias) << 23))
          .unless(Magnitude >= F.FirstSpecial, Aligned | 0x7F800000)
          .asFloat();
  return Normal.unless(Magnitude < (1 << F.Mantissa),
                       Magnitude.toFloat(32, true) *
                           std::ldexp(1.0, 1 - F.Bias - F.Mantissa));
}

Value encodeNearest(Value Size, const Format &F, bool TiesAway) {
  const int Dropped = 23 - F.Mantissa;
  const Value Bits = Size.asBits(),
              Tie = TiesAway ? Bits.like(1) : (Bits >> Dropped) & 1;
  const Value Normal =
      (Bits - ((127 - F.Bias) << 23) + ((1 << (Dropped - 1)) - 1) + Tie) >>
      Dropped;
  if (F.Exponent == 8)
    return Normal;
  // Next to this, the last place of a float is that of the format's subnormals.
  const Value Anchor = Size.like(std::ldexp(1.0, 1 - F.Bias + Dropped));
  return Normal.min(F.FirstSpecial)
      .unless(Size < std::ldexp(1.0, 1 - F.Bias),
              (Size + Anchor).asBits() - Anchor.asBits());
}

/// Moves the magnitude that is nearest to the exact one to where \p Mode wants
/// it.
Value direct(Value Nearest, Value IsOver, Value IsUnder, Value IsNegative,
             Rounding Mode) {
  const Value Below = Nearest.unless(IsOver, Nearest - 1),
              Above = Nearest.unless(IsUnder, Nearest + 1);
  if (Mode == Rounding::Odd)
    return Below.unless(IsOver | IsUnder, Below | 1);
  if (Mode == Rounding::Down || Mode == Rounding::Up)
    return Mode == Rounding::Down ? IsNegative.select(Above, Below)
                                  : IsNegative.select(Below, Above);
  return Mode == Rounding::Zero ? Below : Nearest;
}

} // namespace

Rounding takeRounding(Emitter &E) {
  return Rounding(
      std::max(E.takeOneOf({Mod::Rn, Mod::Rz, Mod::Rm, Mod::Rp, Mod::Rna}), 0));
}

Value widen(Value X, ptx::Type From) {
  if (From.LaneBits >= 32)
    return X.asFloat();
  const Format F(From);
  const Value Bits = X.resize(32);
  return (decode(Bits & (F.Sign - 1), F).asBits() | (Bits & F.Sign)
                                                        << (32 - From.LaneBits))
      .asFloat();
}

Value narrow(Value X, ptx::Type To, Rounding Mode) {
  if (To == F64 ||
      (To == F32 && (X.getBits() == 32 || Mode == Rounding::Nearest)))
    return X.toFloat(To.LaneBits);
  if (To == F32) {
    const Value Nearest = X.toFloat(32), Back = Nearest.toFloat(64).abs();
    return direct(Nearest.asBits(), Back > X.abs(), Back < X.abs(),
                  X.isNegative(), Mode)
        .asFloat();
  }

  X = narrow(X, F32, Rounding::Odd);
  const Format F(To);
  const Value Size = X.abs(),
              Nearest = encodeNearest(Size, F, Mode == Rounding::Away),
              Back = decode(Nearest, F);
  const Value Magnitude =
      direct(Nearest, Back > Size, Back < Size, X.isNegative(), Mode);
  const Value Result = Magnitude.unless(X.isNegative(), Magnitude | F.Sign)
                           .unless(X.isNaN(), F.Sign - 1);
  return To.Kind == ptx::Type::TensorFloat ? Result << 13
                                           : Result.resize(To.LaneBits);
}

Value roundInteger(Value X, bool IsSigned, unsigned Bits, Rounding Mode) {
  const unsigned Precision = Bits == 64 ? 53 : 24;
  if (Mode == Rounding::Nearest || X.getBits() < Precision)
    return X.resize(std::max(X.getBits(), 32U), IsSigned)
        .toFloat(Bits, IsSigned);
  const Value Size = IsSigned ? X.abs() : X,
              IsNegative = IsSigned ? X.isNegative() : X != X;
  const Value Excess =
      (X.like(X.getBits() - Precision) - Size.countLeadingZeros()).max(0, true);
  const Value Kept = Size >> Excess << Excess;
  const Value Rounded = direct(Kept.toFloat(Bits).asBits(), X != X,
                               Kept != Size, IsNegative, Mode)
                            .asFloat();
  return Rounded.unless(IsNegative, -Rounded);
}

Value addToOdd(Value A, Value B, Rounding Mode) {
  // Knuth's two-sum gives what rounding has lost.
  const Value Sum = A + B, FromB = Sum - A,
              Lost = (A - (Sum - FromB)) + (B - FromB);
  const Value Outward = Lost.unless(Sum.isNegative(), -Lost);
  const Value Odd = direct(Sum.asBits(), Outward<0, Outward> 0,
                           Sum.isNegative(), Rounding::Odd)
                        .asFloat();
  return Mode == Rounding::Down ? Odd.unless(Sum == 0, -(-A - B)) : Odd;
}

Value flush(Value X, ptx::Type T) {
  const Format F(T);
  const Value Bits = X.asBits(),
              Flushed =
                  Bits.unless((Bits & F.FirstSpecial) == 0, Bits & F.Sign);
  return X.isFloat() ? Flushed.asFloat() : Flushed;
}

Value saturate(Value X) { return (X > 0).select(X.unless(X > 1, 1), 0); }

} // namespace streamexecutor::ptxcpu
