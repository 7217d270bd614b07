//===- Compare.cpp - Comparisons, selections and moves --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/Rounding.h"

#include <cmath>

namespace streamexecutor::ptxcpu {

namespace {

constexpr const char *Comparable =
    "b16 b32 b64 u16 u32 u64 s16 s32 s64 f16 f16x2 bf16 bf16x2 f32 f64";

/// One truth for each half of a pair, or one for a plain type.
Values compare(Emitter &E, ptx::Type T, const Operand &Left,
               const Operand &Right) {
  using P = llvm::CmpInst;
  static constexpr P::Predicate Signed[] = {
      P::ICMP_EQ,  P::ICMP_NE,  P::ICMP_SLT, P::ICMP_SLE, P::ICMP_SGT,
      P::ICMP_SGE, P::ICMP_ULT, P::ICMP_ULE, P::ICMP_UGT, P::ICMP_UGE};
  static constexpr P::Predicate Real[] = {
      P::FCMP_OEQ, P::FCMP_ONE, P::FCMP_OLT, P::FCMP_OLE, P::FCMP_OGT,
      P::FCMP_OGE, P::FCMP_UEQ, P::FCMP_UNE, P::FCMP_ULT, P::FCMP_ULE,
      P::FCMP_UGT, P::FCMP_UGE, P::FCMP_ORD, P::FCMP_UNO};
  int Relation =
      T.isFloat()
          ? E.takeOneOf({Mod::Eq, Mod::Ne, Mod::Lt, Mod::Le, Mod::Gt, Mod::Ge,
                         Mod::Equ, Mod::Neu, Mod::Ltu, Mod::Leu, Mod::Gtu,
                         Mod::Geu, Mod::Ordered, Mod::Unordered})
          : E.takeOneOf({Mod::Eq, Mod::Ne, Mod::Lt, Mod::Le, Mod::Gt, Mod::Ge,
                         Mod::Lo, Mod::Ls, Mod::Hi, Mod::Hs});
  if (Relation < 0 || !isOneOf(T, Comparable)) {
    E.fail("expected a comparison that suits the type");
    return {E.constant(0, 1)};
  }
  if (T.isInteger() && !T.isSigned() && Relation >= 2 && Relation < 6)
    Relation += 4;

  const bool Flushes = E.take(Mod::Ftz) && T.isFloat();
  Values Truths;
  for (unsigned Half = 0; Half < T.Lanes; ++Half) {
    auto Get = [&](const Operand &O) {
      const Value X = T.Lanes == 1 ? E.read(O, T) : E.read(O, T).part(Half, 16);
      return T.isFloat()
                 ? widen(Flushes ? flush(X, T.getLane()) : X, T.getLane())
                 : X;
    };
    Truths.push_back(
        E.wrap(E.B.CreateCmp(T.isFloat() ? Real[Relation] : Signed[Relation],
                             Get(Left), Get(Right))));
  }
  return Truths;
}

Value combine(Emitter &E, Value Truth) {
  const int How = E.takeOneOf({Mod::And, Mod::Or, Mod::Xor});
  return How < 0    ? Truth
         : How == 0 ? Truth & E.in(3, Pred)
         : How == 1 ? Truth | E.in(3, Pred)
                    : Truth ^ E.in(3, Pred);
}

void lowerSetPredicate(Emitter &E) {
  const Values Truths = compare(E, E.type(), E.operand(1), E.operand(2));
  E.outPair(combine(E, Truths[0]),
            combine(E, Truths.size() == 2 ? Truths[1] : ~Truths[0]));
}

void lowerSet(Emitter &E) {
  const ptx::Type To = E.type();
  Values Truths = compare(E, E.type(1), E.operand(1), E.operand(2));
  const uint64_t True = To.isInteger()                 ? UINT64_MAX
                        : To == F32                    ? 0x3F800000
                        : To.Kind == ptx::Type::BFloat ? 0x3F80
                                                       : 0x3C00;
  for (Value &Truth : Truths)
    Truth = combine(E, Truth).select(
        E.constant(True, To.getBits() / Truths.size()), 0);
  E.out(pack(Truths));
}

void lowerSelectBySign(Emitter &E) {
  const ptx::Type By = E.type(1) == F32 ? F32 : S32;
  const Value C = E.take(Mod::Ftz) ? flush(E.in(3, By), By) : E.in(3, By);
  E.out((C.isFloat() ? C >= 0 : ~C.isNegative()).select(E.in(1), E.in(2)));
}

void lowerTest(Emitter &E) {
  const Value X = E.in(1), IsFinite = X.abs() < HUGE_VAL,
              IsSubnormal = flush(X, E.type()).asBits() != X.asBits();
  const Value Classes[] = {IsFinite,  X.abs() == HUGE_VAL,     ~X.isNaN(),
                           X.isNaN(), IsFinite & ~IsSubnormal, IsSubnormal};
  const int Class = E.takeOneOf({Mod::Finite, Mod::Infinite, Mod::Number,
                                 Mod::Notanumber, Mod::Normal, Mod::Subnormal});
  Class < 0 ? E.fail("expected a class of numbers") : E.out(Classes[Class]);
}

void lowerMove(Emitter &E) {
  if (E.takeOneOf({Mod::V2, Mod::V4}) < 0)
    return E.out(E.in(1), E.type().isSigned());
  const llvm::ArrayRef<Operand> To = E.operand(0).getElements(),
                                From = E.operand(1).getElements();
  if (To.size() != From.size())
    return E.fail("the vectors differ in length");
  for (size_t I = 0; I < To.size(); ++I)
    E.write(To[I], E.read(From[I], E.type()));
}

} // namespace

llvm::ArrayRef<Opcode> getComparisonOpcodes() {
  constexpr const char *Movable = "pred b8 u8 s8 b16 b32 b64 b128 u16 u32 u64 "
                                  "s16 s32 s64 f16 f16x2 f32 f64";
  constexpr unsigned Pure = Opcode::Pure;
  static constexpr Opcode Table[] = {
      {"setp", Comparable, Pure, lowerSetPredicate, Opcode::Compare},
      {"set", "u16 s16 u32 s32 f16 f16x2 bf16 bf16x2 f32", Pure, lowerSet},
      {"selp", Comparable, Pure,
       [](Emitter &E) { E.out(E.in(3, Pred).select(E.in(1), E.in(2))); },
       Opcode::Select},
      {"slct", Comparable, Pure, lowerSelectBySign},
      {"testp", "f32 f64", Pure, lowerTest},
      {"mov", Movable, Pure, lowerMove, Opcode::Move},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
