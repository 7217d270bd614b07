//===- Bits.cpp - Logic, shifts and bit fields ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "platforms/ptx-cpu/Instructions/Families.h"

namespace streamexecutor::ptxcpu {

namespace {

/// These take any amount of 32 bits.
Value shiftLeft(Value A, Value Amount) {
  return (A << (Amount.resize(A.getBits()) & (A.getBits() - 1)))
      .unless(Amount >= A.getBits(), 0);
}

Value shiftRight(Value A, Value Amount, bool IsSigned) {
  const Value Clamped = Amount.min(A.getBits() - 1).resize(A.getBits());
  return IsSigned ? A.ashr(Clamped)
                  : (A >> Clamped).unless(Amount >= A.getBits(), 0);
}

Value getLowOnes(Value Like, Value Count) {
  return ~shiftLeft(Like.like(-1), Count);
}

/// Reads a position or a length, as .clamp or .wrap says.
Value readLimited(Emitter &E, size_t Index) {
  const int Mode = E.takeOneOf({Mod::Clamp, Mod::Wrap});
  if (Mode < 0)
    E.fail("expected .clamp or .wrap");
  return Mode == 0 ? E.in(Index, U32).min(32) : E.in(Index, U32) & 31;
}

void lowerFunnelShift(Emitter &E) {
  const Value Low = E.in(1), High = E.in(2), Amount = readLimited(E, 3);
  const bool IsLeft = E.takeOneOf({Mod::Left, Mod::Right}) == 0;
  E.out(High.call(IsLeft ? llvm::Intrinsic::fshl : llvm::Intrinsic::fshr,
                  {Low, Amount})
            .unless(Amount == 32, IsLeft ? Low : High));
}

void lowerTruthTable(Emitter &E) {
  const Value Inputs[] = {E.in(1), E.in(2), E.in(3)};
  Value Result = Inputs[0].like(0);
  const Value Table = E.in(4, U32);
  for (unsigned Row = 0; Row < 8; ++Row)
    Result =
        Result | ((Row & 4 ? Inputs[0] : ~Inputs[0]) &
                  (Row & 2 ? Inputs[1] : ~Inputs[1]) &
                  (Row & 1 ? Inputs[2] : ~Inputs[2]) & -((Table >> Row) & 1));
  const int Combination = E.takeOneOf({Mod::Or, Mod::And});
  if (Combination < 0)
    return E.out(Result);
  E.outPair(Result, Combination == 0 ? (Result != 0) | E.in(5, Pred)
                                     : (Result != 0) & E.in(5, Pred));
}

void lowerPermute(Emitter &E) {
  // A mode picks one of four selectors by the low bits of the last operand.
  static constexpr uint64_t Modes[] = {0x6543543243213210, 0x0123701267015670,
                                       0x3333222211110000, 0x3333322232113210,
                                       0x3210221011100000, 0x3232101032321010};
  const Value Low = E.in(1), High = E.in(2);
  Value Selectors = E.in(3);
  if (const int Mode = E.takeOneOf(
          {Mod::F4e, Mod::B4e, Mod::Rc8, Mod::Ecl, Mod::Ecr, Mod::Rc16});
      Mode >= 0)
    Selectors =
        (E.constant(Modes[Mode], 64) >> ((Selectors & 3) * 16).resize(64))
            .resize(32);
  Value Result = Low.like(0);
  for (unsigned I = 0; I < 4; ++I) {
    const Value Selector = Selectors >> (4 * I);
    const Value OnTop = Low.unless((Selector & 4) != 0, High)
                        << (Low.like(24) - (Selector & 3) * 8);
    Result = Result | (OnTop.unless((Selector & 8) != 0, OnTop.ashr(31)) >> 24)
                          << (8 * I);
  }
  E.out(Result);
}

/// GPUs look at all of a 64-bit field's position and length, and at one byte
/// otherwise.
Value readFieldOperand(Emitter &E, size_t Index) {
  return E.type().LaneBits == 64 ? E.in(Index, U32).min(255)
                                 : E.in(Index, U32) & 255;
}

void lowerExtract(Emitter &E) {
  const bool IsSigned = E.type().isSigned();
  const Value A = E.in(1), Position = readFieldOperand(E, 2),
              Length = readFieldOperand(E, 3);
  const Value Field = getLowOnes(A, Length),
              Kept = shiftRight(A, Position, IsSigned) & Field;
  const Value IsNegative =
      (Length != 0) & ((shiftRight(A, Position + Length - 1, true) & 1) != 0);
  E.out(IsSigned ? Kept.unless(IsNegative, Kept | ~Field) : Kept);
}

void lowerInsert(Emitter &E) {
  const Value A = E.in(1), Position = readFieldOperand(E, 3);
  const Value Field =
      shiftLeft(getLowOnes(A, readFieldOperand(E, 4)), Position);
  E.out((E.in(2) & ~Field) | (shiftLeft(A, Position) & Field));
}

void lowerFindHighest(Emitter &E) {
  Value A = E.in(1);
  if (E.type().isSigned())
    A = A ^ A.ashr(A.getBits() - 1);
  const Value Zeros = A.countLeadingZeros().resize(32);
  E.out((E.take(Mod::Shiftamt) ? Zeros : Zeros.like(A.getBits() - 1) - Zeros)
            .unless(A == 0, -1));
}

void lowerExtend(Emitter &E) {
  const Value A = E.in(1), Length = readLimited(E, 2),
              Spare = Length.like(32) - Length;
  E.out(shiftRight(shiftLeft(A, Spare), Spare, E.type().isSigned()));
}

} // namespace

void callouts::findNthSet(Lanes &L) {
  L.forEachActive([&](unsigned I) {
    const uint64_t Bits = std::exchange(L.Values[0][I], UINT32_MAX);
    const int64_t Offset = static_cast<int32_t>(L.Values[2][I]);
    int64_t Left = std::max<int64_t>(std::abs(Offset), 1);
    for (uint64_t At = L.Values[1][I]; At < 32 && Left; At += Offset > 0   ? 1
                                                              : Offset < 0 ? -1
                                                                           : 32)
      if ((Bits >> At & 1) && --Left == 0)
        L.Values[0][I] = At;
  });
}

llvm::ArrayRef<Opcode> getBitOpcodes() {
  constexpr const char *Logical = "pred b16 b32 b64",
                       *Numbers = "u32 u64 s32 s64";
  constexpr unsigned Pure = Opcode::Pure;
  static constexpr Opcode Table[] = {
      {"and", Logical, Pure, [](Emitter &E) { E.out(E.in(1) & E.in(2)); }},
      {"or", Logical, Pure, [](Emitter &E) { E.out(E.in(1) | E.in(2)); }},
      {"xor", Logical, Pure, [](Emitter &E) { E.out(E.in(1) ^ E.in(2)); }},
      {"not", Logical, Pure, [](Emitter &E) { E.out(~E.in(1)); }},
      {"cnot", Logical, Pure,
       [](Emitter &E) { E.out((E.in(1) == 0).resize(E.type().LaneBits)); }},
      {"lop3", "b32", Pure, lowerTruthTable},
      {"shl", "b16 b32 b64", Pure,
       [](Emitter &E) { E.out(shiftLeft(E.in(1), E.in(2, U32))); },
       Opcode::ShiftLeft},
      {"shr", "b16 b32 b64 u16 u32 u64 s16 s32 s64", Pure,
       [](Emitter &E) {
         E.out(shiftRight(E.in(1), E.in(2, U32), E.type().isSigned()));
       }},
      {"shf", "b32", Pure, lowerFunnelShift},
      {"prmt", "b32", Pure, lowerPermute},
      {"popc", "b32 b64", Pure,
       [](Emitter &E) {
         E.out(E.in(1).call(llvm::Intrinsic::ctpop).resize(32));
       }},
      {"clz", "b32 b64", Pure,
       [](Emitter &E) { E.out(E.in(1).countLeadingZeros().resize(32)); }},
      {"brev", "b32 b64", Pure,
       [](Emitter &E) { E.out(E.in(1).call(llvm::Intrinsic::bitreverse)); }},
      {"bfind", Numbers, Pure, lowerFindHighest},
      {"fns", "b32", Pure,
       [](Emitter &E) {
         E.out(
             E.callOut(callouts::findNthSet, {E.in(1), E.in(2), E.in(3)}, 1)[0]
                 .resize(32));
       }},
      {"bfe", Numbers, Pure, lowerExtract},
      {"bfi", "b32 b64", Pure, lowerInsert},
      {"szext", "u32 s32", Pure, lowerExtend},
      {"bmsk", "b32", Pure,
       [](Emitter &E) {
         E.out(shiftLeft(getLowOnes(E.in(1), readLimited(E, 2)),
                         readLimited(E, 1)));
       }},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
