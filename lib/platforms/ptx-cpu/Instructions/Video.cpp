//===- Video.cpp - The video instructions ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Hopper has few of these, and NVIDIA's assembler emulates the rest. Where a
/// scalar one overflows, the emulation is not what the ISA describes. This does
/// what the GPU does.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::ptxcpu {

namespace {

enum class Video {
  Add,
  Subtract,
  Average,
  Distance,
  Min,
  Max,
  ShiftLeft,
  ShiftRight,
  Compare
};

/// The types of the result and of the two sources. A comparison's result has
/// the type of its first source.
struct VideoSigns {
  VideoSigns(Emitter &E, bool HasResultType)
      : Result(isSigned(E, 0)), A(isSigned(E, HasResultType)),
        B(isSigned(E, HasResultType + 1)) {}

  static bool isSigned(Emitter &E, size_t Index) {
    if (!(E.type(Index) == U32) && !(E.type(Index) == S32))
      E.fail("expected .u32 or .s32");
    return E.type(Index).isSigned();
  }

  bool Result, A, B;
};

void refuseMinus(Emitter &E) {
  if (llvm::any_of(E.get().Operands,
                   [](const Operand &O) { return O.IsMinus; }))
    E.fail("its operands cannot be negated");
}

/// The selection of operand \p Index, which must name from \p Least to \p Most
/// parts of \p Bits, out of \p Range. It is empty if the operand has none.
Selection takeSelection(Emitter &E, size_t Index, unsigned Bits, unsigned Least,
                        unsigned Most, unsigned Range) {
  const Selection Given = E.operand(Index).Selected;
  bool Fits = Given.Bits == Bits && Given.Count >= Least && Given.Count <= Most;
  for (unsigned I = 0; I < Given.Count; ++I)
    Fits &= Given[I] < Range;
  if (Fits)
    return Given;
  if (Given.Count)
    E.fail("operand " + Twine(Index) + " cannot have that selector");
  return {};
}

/// One byte or half, or else the whole register.
Selection takePart(Emitter &E, size_t Index) {
  const unsigned Bits = E.operand(Index).Selected.Bits == 8 ? 8 : 16;
  const Selection Given = takeSelection(E, Index, Bits, 1, 1, 32 / Bits);
  return Given.Count ? Given : Selection{32, 1, 0};
}

Value readPart(Emitter &E, size_t Index, bool IsSigned) {
  const Selection Part = takePart(E, Index);
  return E.in(Index, U32).part(Part[0], Part.Bits).resize(64, IsSigned);
}

/// The last operand, which has no selector.
Value readThird(Emitter &E) {
  takeSelection(E, 3, 0, 1, 0, 0);
  return E.in(3, U32);
}

/// \p X is signed, and has more than \p Bits.
Value clampTo(Value X, unsigned Bits, bool IsSigned) {
  return IsSigned
             ? X.max(llvm::minIntN(Bits), true).min(llvm::maxIntN(Bits), true)
             : X.max(0, true).min(llvm::maxUIntN(Bits), true);
}

/// \p Whole, with the low bits of \p New for its part number \p Index.
Value mergePart(Value Whole, Value New, unsigned Index, unsigned Bits) {
  const uint64_t Mask = llvm::maxUIntN(Bits) << (Index * Bits);
  return (Whole & ~Mask) | (New.resize(32) << (Index * Bits) & Mask);
}

Value compareParts(Emitter &E, Value A, Value B) {
  const int How =
      E.takeOneOf({Mod::Eq, Mod::Ne, Mod::Lt, Mod::Le, Mod::Gt, Mod::Ge});
  if (How < 0)
    E.fail("expected a comparison");
  const Value Outcomes[] = {A == B,    A != B,   A.slt(B),
                            ~B.slt(A), B.slt(A), ~A.slt(B)};
  return Outcomes[std::max(How, 0)].resize(A.getBits());
}

Value takeShift(Emitter &E, Value Count) {
  const int Mode = E.takeOneOf({Mod::Clamp, Mod::Wrap});
  if (Mode < 0)
    E.fail("expected .clamp or .wrap");
  return Mode ? Count & 31 : Count.min(32);
}

/// The operands have been extended, and are signed.
Value computeVideo(Emitter &E, Video Op, Value A, Value B) {
  switch (Op) {
  case Video::Add:
    return A + B;
  case Video::Subtract:
    return A - B;
  case Video::Average:
    // A half is rounded away from zero.
    return (A + B + 1).unless((A + B).isNegative(), A + B).ashr(1);
  case Video::Distance:
    return (A - B).abs();
  case Video::Min:
    return A.min(B, true);
  case Video::Max:
    return A.max(B, true);
  case Video::ShiftLeft:
    return A << takeShift(E, B);
  case Video::ShiftRight:
    return A.ashr(takeShift(E, B));
  case Video::Compare:
    return compareParts(E, A, B);
  }
  llvm_unreachable("there is no such operation");
}

Value wrapToSigned(Value X, unsigned Bits) {
  return (X << (64 - Bits)).ashr(64 - Bits);
}

/// What `.sat` does on the way to a part of \p Bits.
Value saturateScalar(Video Op, Value X, unsigned Bits, bool IsSigned) {
  // A shift keeps 34 bits, and saturates to a word whatever the part.
  if (Op == Video::ShiftLeft || Op == Video::ShiftRight)
    return wrapToSigned(clampTo(wrapToSigned(X, 34), 32, IsSigned), 32);
  // What is negative becomes a part's greatest value.
  if (Bits < 32)
    return X.min(llvm::maxUIntN(Bits - IsSigned));
  // An unsigned word has no upper bound.
  return IsSigned ? clampTo(X, 32, true) : X.max(0, true);
}

void lowerScalarVideo(Emitter &E, Video Op) {
  refuseMinus(E);
  const VideoSigns Signs(E, Op != Video::Compare);
  const Selection Place = takePart(E, 0);
  const Value A = readPart(E, 1, Signs.A), B = readPart(E, 2, Signs.B);
  Value Result = computeVideo(E, Op, A, B);
  if (Op != Video::Compare && E.take(Mod::Sat))
    Result = saturateScalar(Op, Result, Place.Bits, Signs.Result);
  if (Op == Video::Add || Op == Video::Subtract)
    Result = wrapToSigned(Result, 32);
  // `.h1` takes the result's upper half, though any other part takes its
  // lowest.
  if (Place.Bits == 16 && Place[0])
    Result = Result >> 16;
  if (Place.Bits < 32)
    return E.out(mergePart(readThird(E), Result, Place[0], Place.Bits));

  const int Second = E.takeOneOf({Mod::Add, Mod::Min, Mod::Max});
  if (Second < 0 && E.countOperands() < 4)
    return E.out(Result.resize(32));
  const Value C = readThird(E).resize(64, Signs.Result);
  E.out((Second == 0   ? Result + C
         : Second == 1 ? Result.min(C, Signs.Result)
         : Second == 2 ? Result.max(C, Signs.Result)
                       : Result)
            .resize(32));
}

void lowerVideoMultiplyAdd(Emitter &E) {
  const VideoSigns Signs(E, /*HasResultType=*/true);
  takeSelection(E, 0, 0, 1, 0, 0);
  const bool AddsOne = E.take(Mod::Po),
             NegatesProduct = E.operand(1).IsMinus != E.operand(2).IsMinus,
             NegatesThird = E.operand(3).IsMinus,
             IsSigned = Signs.A || Signs.B || NegatesProduct || NegatesThird;
  if (AddsOne)
    refuseMinus(E);
  if (E.operand(0).IsMinus || (NegatesProduct && NegatesThird))
    E.fail("only the product or the last operand can be negated");
  // Whole words are multiplied and added as signed, whatever their types.
  const Value A = wrapToSigned(readPart(E, 1, Signs.A), 32),
              B = wrapToSigned(readPart(E, 2, Signs.B), 32),
              C = readThird(E).resize(64, /*IsSigned=*/true);
  Value Sum =
      (NegatesProduct ? -(A * B) : A * B) + (NegatesThird ? -C : C) + AddsOne;
  if (const int Scale = E.takeOneOf({Mod::Shr7, Mod::Shr15}); Scale >= 0)
    Sum = IsSigned ? Sum.ashr(Scale ? 15 : 7) : Sum >> (Scale ? 15 : 7);
  if (E.take(Mod::Sat))
    Sum = clampTo(Sum, 32, IsSigned);
  E.out(Sum.resize(32));
}

/// Each source picks its \p Count parts from both registers.
void lowerPackedVideo(Emitter &E, Video Op, unsigned Count) {
  refuseMinus(E);
  const unsigned Bits = 32 / Count;
  const VideoSigns Signs(E, Op != Video::Compare);
  const Value Both[] = {E.in(1, U32), E.in(2, U32)};
  auto Read = [&](unsigned Side, unsigned Index) {
    const Selection Given =
        takeSelection(E, 1 + Side, Bits, Count, Count, 2 * Count);
    const unsigned From = Given.Count ? Given[Index] : Side * Count + Index;
    return Both[From / Count]
        .part(From % Count, Bits)
        .resize(32, Side ? Signs.B : Signs.A);
  };
  const Selection Places = takeSelection(E, 0, Bits, 1, Count, Count);
  const bool Sums = E.take(Mod::Add),
             Saturates = !Sums && Op != Video::Compare && E.take(Mod::Sat);

  Value Result = readThird(E);
  for (unsigned I = 0; I < (Places.Count ? Places.Count : Count); ++I) {
    const unsigned Index = Places.Count ? Places[I] : I;
    const Value A = Read(0, Index), B = Read(1, Index),
                Part = computeVideo(E, Op, A, B);
    Result =
        Sums ? Result + Part
             : mergePart(Result,
                         Saturates ? clampTo(Part, Bits, Signs.Result) : Part,
                         Index, Bits);
  }
  E.out(Result);
}

template <Video Op, unsigned Count = 1>
constexpr Opcode makeVideo(const char *Name) {
  return {Name, "u32 s32", Opcode::Pure | Opcode::Selects, [](Emitter &E) {
            Count == 1 ? lowerScalarVideo(E, Op)
                       : lowerPackedVideo(E, Op, Count);
          }};
}

} // namespace

llvm::ArrayRef<Opcode> getVideoOpcodes() {
  static constexpr Opcode Table[] = {
      makeVideo<Video::Add>("vadd"),
      makeVideo<Video::Subtract>("vsub"),
      makeVideo<Video::Distance>("vabsdiff"),
      makeVideo<Video::Min>("vmin"),
      makeVideo<Video::Max>("vmax"),
      makeVideo<Video::ShiftLeft>("vshl"),
      makeVideo<Video::ShiftRight>("vshr"),
      makeVideo<Video::Compare>("vset"),
      makeVideo<Video::Add, 2>("vadd2"),
      makeVideo<Video::Subtract, 2>("vsub2"),
      makeVideo<Video::Average, 2>("vavrg2"),
      makeVideo<Video::Distance, 2>("vabsdiff2"),
      makeVideo<Video::Min, 2>("vmin2"),
      makeVideo<Video::Max, 2>("vmax2"),
      makeVideo<Video::Compare, 2>("vset2"),
      makeVideo<Video::Add, 4>("vadd4"),
      makeVideo<Video::Subtract, 4>("vsub4"),
      makeVideo<Video::Average, 4>("vavrg4"),
      makeVideo<Video::Distance, 4>("vabsdiff4"),
      makeVideo<Video::Min, 4>("vmin4"),
      makeVideo<Video::Max, 4>("vmax4"),
      makeVideo<Video::Compare, 4>("vset4"),
      {"vmad", "u32 s32", Opcode::Pure | Opcode::Selects,
       lowerVideoMultiplyAdd},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
