//===- Float.cpp - Floating-point arithmetic ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/Rounding.h"
#include "llvm/ADT/bit.h"

#include <cfenv>
#include <cmath>

namespace streamexecutor::ptxcpu {

namespace {

using Operands = llvm::ArrayRef<Value>;

/// What a tensor copy puts in place of a small float that is out of bounds.
constexpr uint16_t OutOfBoundsNaN = 0x7FF7;

/// The frame of every instruction here: it splits pairs, applies .ftz, .sat and
/// .relu, and converts. \p Compute takes and gives floats or doubles.
void lowerFloat(Emitter &E, size_t Count,
                llvm::function_ref<Value(Operands, Rounding)> Compute) {
  const ptx::Type T = E.type().getLane();
  const Rounding Mode = takeRounding(E);
  const bool Flushes = E.take(Mod::Ftz), Saturates = E.take(Mod::Sat),
             Rectifies = E.take(Mod::Relu),
             SkipsPadding =
                 E.getName() == "fma" && T.LaneBits == 16 && E.take(Mod::Oob);
  Values Results;
  for (unsigned Half = 0; Half < E.type().Lanes; ++Half) {
    Values Inputs;
    Value IsPadding = E.constant(0, 1);
    for (size_t I = 1; I <= Count; ++I) {
      const Value X =
          E.type().Lanes == 1 ? E.in(I) : E.in(I).part(Half, T.LaneBits);
      if (SkipsPadding && I < Count)
        IsPadding = IsPadding | ((X & INT16_MAX) == OutOfBoundsNaN);
      Inputs.push_back(widen(Flushes ? flush(X, T) : X, T));
    }
    Value Exact = Compute(Inputs, Mode);
    if (SkipsPadding)
      Exact = Exact.unless(IsPadding, 0);
    if (Rectifies)
      Exact = Exact.unless(Exact <= 0, 0);
    const Value Rounded = narrow(Saturates ? saturate(Exact) : Exact, T, Mode);
    Results.push_back(Flushes ? flush(Rounded, T) : Rounded);
    // The emitter makes a NaN canonical only if it has a register to itself.
    if (T == F32 && E.type().Lanes > 1)
      Results.back() =
          Results.back().asBits().unless(Rounded.isNaN(), 0x7FFFFFFF);
  }
  E.out(Results.size() == 1 ? Results[0] : pack(Results));
}

enum Operation { Add, Subtract, Multiply, Fuse, Divide, Root };

Value compute(Emitter &E, Operation Op, Operands In, Rounding Mode) {
  const unsigned Bits = E.type().LaneBits;
  const bool IsDirected = Mode != Rounding::Nearest;
  if (Bits == 64 && IsDirected)
    return E
        .callOut(callouts::computeDirected,
                 {In[0], In[std::min<size_t>(In.size() - 1, 1)], In.back()}, 1,
                 Op * 4 + int(Mode) % 4)[0]
        .asFloat();

  // In doubles, a product is exact, and a quotient or a root cannot be mistaken
  // for a float. In floats, halves have bits enough, except when fused.
  const bool IsWider =
      IsDirected ||
      (Bits == 16 && (Op == Fuse || E.type().Kind == ptx::Type::BFloat));
  auto Get = [&](size_t I) { return IsWider ? In[I].toFloat(64) : In[I]; };
  auto Sum = [&](Value A, Value B) {
    return IsWider ? addToOdd(A, B, Mode) : A + B;
  };
  switch (Op) {
  case Add:
    return Sum(Get(0), Get(1));
  case Subtract:
    return IsWider ? Sum(Get(0), -Get(1)) : In[0] - In[1];
  case Multiply:
    return Get(0) * Get(1);
  case Fuse:
    return IsWider ? Sum(Get(0) * Get(1), Get(2))
                   : In[0].call(llvm::Intrinsic::fma, {In[1], In[2]});
  case Divide:
    return Get(0) / Get(1);
  default:
    return Get(0).call(llvm::Intrinsic::sqrt);
  }
}

template <Operation Op> void lowerArithmetic(Emitter &E) {
  const bool IsRough =
      Op >= Divide && E.takeOneOf({Mod::Approx, Mod::Full}) == 0;
  lowerFloat(
      E,
      Op == Fuse   ? 3
      : Op == Root ? 1
                   : 2,
      [&](Operands In, Rounding Mode) {
        // The ISA has a rough quotient vanish for the largest divisors.
        if (Op == Divide && IsRough)
          return (In[0] / In[1])
              .unless(In[1].abs() > 0x1p126,
                      In[0] * In[1].like(0).call(llvm::Intrinsic::copysign,
                                                 {In[1]}));
        const Value Result = compute(E, Op, In, Mode);
        if (Op < Multiply || Op == Root || IsRough || !E.get().has(Mod::Ftz))
          return Result;
        // What is flushed is what would be subnormal with all its digits, even
        // if it rounds to the least normal number. Four times as much has them
        // all.
        Values Scaled(In.begin(), In.end());
        Scaled.front() = In.front() * 4;
        Scaled.back() = Op == Fuse ? In.back() * 4 : In.back();
        const ptx::Type T = E.type().getLane();
        const Value IsTiny =
            widen(narrow(compute(E, Op, Scaled, Mode), T, Mode), T).abs() <
            (T == F16 ? 0x1p-12 : 0x1p-124);
        return Result.unless(IsTiny, Result * 0);
      });
}

/// A double's NaN passes through unchanged.
template <bool Negates> void lowerSign(Emitter &E) {
  lowerFloat(E, 1, [&](Operands In, Rounding) {
    const Value Changed = Negates ? -In[0] : In[0].abs();
    return E.type() == F64 ? Changed.unless(In[0].isNaN(), In[0]) : Changed;
  });
}

void lowerReciprocal(Emitter &E) {
  E.ignore({Mod::Approx});
  lowerFloat(E, 1, [&](Operands In, Rounding Mode) {
    return compute(E, Divide, {In[0].like(1), In[0]}, Mode);
  });
}

template <bool IsMax> void lowerFloatExtreme(Emitter &E) {
  const bool Propagates = E.take(Mod::NaN), XorsSigns = E.take(Mod::Xorsign),
             IsOfSizes = E.take(Mod::Abs);
  lowerFloat(E, std::clamp<size_t>(E.countOperands() - 1, 2, 3),
             [&](Operands In, Rounding) {
               Value Best = IsOfSizes ? In[0].abs() : In[0];
               for (const Value Input : In.drop_front()) {
                 const Value Next = IsOfSizes ? Input.abs() : Input;
                 // Equal operands may be zeros of both signs.
                 const Value Tie = (IsMax ? Best.asBits() & Next.asBits()
                                          : Best.asBits() | Next.asBits())
                                       .asFloat();
                 const Value IsBetter = (IsMax ? Next > Best : Next < Best) |
                                        (Propagates ? Next : Best).isNaN();
                 Best = IsBetter.select(Next, Best.unless(Best == Next, Tie));
               }
               return XorsSigns
                          ? Best.unless(In[0].isNegative() ^ In[1].isNegative(),
                                        -Best)
                          : Best;
             });
}

/// 2^X is 2^N times a polynomial in what is left, which is at most a half.
Value computeExp2(Value X) {
  const Value Clamped = X.unless(~(X > -160), -160).unless(X > 129, 129);
  const Value Whole = Clamped.call(llvm::Intrinsic::rint),
              Rest = Clamped - Whole;
  Value Power = X.like(0);
  for (int Term = 7; Term >= 0; --Term)
    Power = Power.call(
        llvm::Intrinsic::fmuladd,
        {Rest, X.like(std::pow(M_LN2, Term) / std::tgamma(Term + 1))});
  // In two steps, the scale reaches subnormals and infinity.
  const Value N = Whole.toInteger(32, true), Half = N.ashr(1);
  return (Power * ((Half + 127) << 23).asFloat() *
          ((N - Half + 127) << 23).asFloat())
      .unless(X.isNaN(), X);
}

template <float (*Function)(float)> void applyToLanes(Lanes &L) {
  L.forEachActive([&](unsigned I) {
    L.Values[0][I] = llvm::bit_cast<uint32_t>(
        Function(llvm::bit_cast<float>(uint32_t(L.Values[0][I]))));
  });
}

/// These are closer than the ISA asks, so their last bits are not a GPU's.
template <typename F> void lowerApproximate(Emitter &E, F Function) {
  E.ignore({Mod::Approx});
  lowerFloat(E, 1, [&](Operands In, Rounding) { return Function(In[0]); });
}

template <Callout Function> void lowerThroughLibrary(Emitter &E) {
  lowerApproximate(E, [&](Value X) {
    return E.callOut(Function, X, 1)[0].resize(32).asFloat();
  });
}

} // namespace

/// A double has nothing wider to be computed in, so its rare modes use the
/// processor's.
void callouts::computeDirected(Lanes &L) {
  static constexpr int Modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD,
                                  FE_UPWARD};
  std::fesetround(Modes[L.Option % 4]);
  L.forEachActive([&](unsigned I) {
    // Being volatile keeps the arithmetic between the two changes of mode.
    const volatile auto A = llvm::bit_cast<double>(L.Values[0][I]),
                        B = llvm::bit_cast<double>(L.Values[1][I]),
                        C = llvm::bit_cast<double>(L.Values[2][I]);
    const auto Op = Operation(L.Option / 4);
    const volatile double Result = Op == Add        ? A + B
                                   : Op == Subtract ? A - B
                                   : Op == Multiply ? A * B
                                   : Op == Fuse     ? std::fma(A, B, C)
                                   : Op == Divide   ? A / B
                                                    : std::sqrt(A);
    L.Values[0][I] = llvm::bit_cast<uint64_t>(double{Result});
  });
  std::fesetround(FE_TONEAREST);
}

void callouts::logarithm(Lanes &L) { applyToLanes<log2f>(L); }
void callouts::sine(Lanes &L) { applyToLanes<sinf>(L); }
void callouts::cosine(Lanes &L) { applyToLanes<cosf>(L); }
void callouts::hyperbolicTangent(Lanes &L) { applyToLanes<tanhf>(L); }

llvm::ArrayRef<Opcode> getFloatOpcodes() {
  constexpr const char *All = "f32 f64 f16 f16x2 bf16 bf16x2",
                       *Packed = "f32 f64 f16 f16x2 bf16 bf16x2 f32x2",
                       *Wide = "f32 f64", *Narrow = "f32 f16 f16x2 bf16 bf16x2";
  constexpr unsigned Math = Opcode::Pure | Opcode::Arithmetic;
  static constexpr Opcode Table[] = {
      {"add", Packed, Math, lowerArithmetic<Add>},
      {"sub", Packed, Math, lowerArithmetic<Subtract>},
      {"mul", Packed, Math, lowerArithmetic<Multiply>},
      {"fma", Packed, Math, lowerArithmetic<Fuse>},
      {"mad", Wide, Math, lowerArithmetic<Fuse>},
      {"div", Wide, Math, lowerArithmetic<Divide>},
      {"sqrt", Wide, Math, lowerArithmetic<Root>},
      {"rcp", Wide, Math, lowerReciprocal},
      {"min", All, Math, lowerFloatExtreme<false>},
      {"max", All, Math, lowerFloatExtreme<true>},
      {"abs", All, Math, lowerSign<false>},
      {"neg", All, Math, lowerSign<true>},
      {"copysign", Wide, Opcode::Pure,
       [](Emitter &E) {
         E.out(E.in(2).call(llvm::Intrinsic::copysign, {E.in(1)}));
       }},
      {"rsqrt", Wide, Math,
       [](Emitter &E) {
         lowerApproximate(E, [](Value X) {
           return X.like(1) / X.call(llvm::Intrinsic::sqrt);
         });
       }},
      {"ex2", Narrow, Math,
       [](Emitter &E) { lowerApproximate(E, computeExp2); }},
      {"lg2", "f32", Math, lowerThroughLibrary<callouts::logarithm>},
      {"sin", "f32", Math, lowerThroughLibrary<callouts::sine>},
      {"cos", "f32", Math, lowerThroughLibrary<callouts::cosine>},
      {"tanh", Narrow, Math, lowerThroughLibrary<callouts::hyperbolicTangent>},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
