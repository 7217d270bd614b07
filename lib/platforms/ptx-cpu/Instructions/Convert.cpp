//===- Convert.cpp - Conversions between types ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/Rounding.h"

#include <cmath>

namespace streamexecutor::ptxcpu {

namespace {

Value clampInteger(Value X, ptx::Type From, ptx::Type To) {
  const uint64_t Largest = llvm::maxUIntN(To.LaneBits - To.isSigned());
  X = X.resize(64, From.isSigned());
  if (From.isSigned())
    X = X.max(To.isSigned() ? ~Largest : 0, true);
  return X.min(From.isSigned() ? std::min<uint64_t>(Largest, INT64_MAX)
                               : Largest,
               From.isSigned());
}

/// Applies .rni, .rzi, .rmi or .rpi.
Value roundToWhole(Emitter &E, Value X) {
  static constexpr llvm::Intrinsic::ID Modes[] = {
      llvm::Intrinsic::rint, llvm::Intrinsic::trunc, llvm::Intrinsic::floor,
      llvm::Intrinsic::ceil};
  const int Mode = E.takeOneOf({Mod::Rni, Mod::Rzi, Mod::Rmi, Mod::Rpi});
  return Mode < 0 ? X : X.call(Modes[Mode]);
}

/// What is out of range saturates. A NaN gives zero, or with 64 bits on either
/// side the top bit.
Value truncateToInteger(Value X, ptx::Type To) {
  const double Limit = std::ldexp(1.0, To.LaneBits - To.isSigned());
  const uint64_t Largest = llvm::maxUIntN(To.LaneBits - To.isSigned());
  const Value IsHigh = X >= Limit, IsLow = X <= (To.isSigned() ? -Limit : 0);
  const Value Whole = X.toInteger(std::max<unsigned>(To.LaneBits, 32),
                                  To.isSigned() || To.LaneBits < 32)
                          .resize(To.LaneBits);
  const bool IsWide = X.getBits() == 64 || To.LaneBits == 64;
  return Whole.unless(IsHigh, Largest)
      .unless(IsLow, To.isSigned() ? ~Largest : 0)
      .unless(X.isNaN(), uint64_t(IsWide) << (To.LaneBits - 1));
}

double getLargestFinite(ptx::Type T) {
  return T.Kind == ptx::Type::E4M3          ? 448
         : T.Kind == ptx::Type::E5M2        ? 57344
         : T.Kind == ptx::Type::BFloat      ? 0x1.FEp127
         : T.Kind == ptx::Type::TensorFloat ? 0x1.FFCp127
                                            : 65504;
}

Value convertOne(Emitter &E, Value X, ptx::Type From, ptx::Type To) {
  const Rounding Mode = takeRounding(E);
  const bool Flushes = E.take(Mod::Ftz), Saturates = E.take(Mod::Sat);
  if (From.isInteger() && To.isInteger())
    return (Saturates ? clampInteger(X, From, To) : X)
        .resize(To.LaneBits, From.isSigned());
  if (From.isInteger())
    X = roundInteger(X, From.isSigned(), To == F64 ? 64 : 32,
                     To.LaneBits < 32 ? Rounding::Odd : Mode);
  else
    X = roundToWhole(E,
                     widen(Flushes && From == F32 ? flush(X, F32) : X, From));
  if (To.isInteger())
    return truncateToInteger(X, To);

  if (Saturates)
    X = saturate(X);
  if (E.take(Mod::Relu))
    X = X.unless(X <= 0, 0);
  if (const double Largest = getLargestFinite(To); E.take(Mod::Satfinite))
    X = X.unless(X > Largest, Largest).unless(X < -Largest, -Largest);
  X = narrow(X, To, Mode);
  if (To != F32)
    return X;
  X = Flushes ? flush(X, F32) : X;
  // A NaN keeps its payload only on its way from a double or a bfloat.
  const bool Keeps =
      From == F64 || From.Kind == ptx::Type::BFloat || From.isInteger();
  return Keeps ? X : X.asBits().unless(X.isNaN(), 0x7FFFFFFF);
}

void lowerSaturatingPack(Emitter &E) {
  const ptx::Type To = E.type();
  if (!E.take(Mod::Sat) || !isOneOf(To, "u2 s2 u4 s4 u8 s8 u16 s16") ||
      E.type(1) != S32)
    return E.fail("expected .sat, a small integer type and .s32");
  auto Get = [&](size_t Index) {
    return clampInteger(E.in(Index, S32), S32, To).resize(To.LaneBits);
  };
  const Value Pair = pack({Get(2), Get(1)}).resize(32);
  if (To.LaneBits == 16)
    return E.out(Pair);
  E.type(2);
  E.out(Pair | E.in(3, U32) << (2 * To.LaneBits));
}

void lowerConvert(Emitter &E) {
  if (E.take(Mod::Pack))
    return lowerSaturatingPack(E);
  constexpr const char *Convertible = "u8 u16 u32 u64 s8 s16 s32 s64 f16 f32 "
                                      "f64 bf16 f16x2 bf16x2 e4m3x2 e5m2x2";
  const ptx::Type To = E.type(), From = E.type(1);
  if (!isOneOf(From, Convertible) ||
      !(isOneOf(To, Convertible) || To.Kind == ptx::Type::TensorFloat) ||
      From.Lanes > To.Lanes)
    return E.fail("ptx-cpu does not convert between these types",
                  ErrorKind::Unsupported);
  if (To.Lanes == 1)
    return E.out(convertOne(E, E.in(1, From), From, To), To.isSigned());

  // Of two operands, the first goes into the upper half.
  Values Halves;
  for (unsigned Half = 0; Half < 2; ++Half)
    Halves.push_back(convertOne(E,
                                From.Lanes == 2
                                    ? E.in(1, From).part(Half, From.LaneBits)
                                    : E.in(2 - Half, From),
                                From.getLane(), To.getLane()));
  E.out(pack(Halves));
}

} // namespace

llvm::ArrayRef<Opcode> getConversionOpcodes() {
  static constexpr Opcode Table[] = {
      {"cvt", "", Opcode::Pure, lowerConvert, Opcode::Convert}};
  return Table;
}

} // namespace streamexecutor::ptxcpu
