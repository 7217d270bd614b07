//===- Matrix.cpp - What the matrix instructions share --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Matrix.h"
#include "platforms/ptx-cpu/CodeGen/Host.h"

namespace streamexecutor::ptxcpu {

const TileRoutines &getTileRoutines() {
#ifdef __x86_64__
  if (Host::get().HasAVX2)
    return Host::get().HasAVX512 ? AVX512TileRoutines : AVX2TileRoutines;
#endif
  return PortableTileRoutines;
}

ElementType takeElementType(NativeDecoder &D, size_t Index) {
  static constexpr std::pair<llvm::StringLiteral, ElementType> Names[] = {
      {".f16", ElementType::F16},   {".bf16", ElementType::BF16},
      {".tf32", ElementType::TF32}, {".e4m3", ElementType::E4M3},
      {".e5m2", ElementType::E5M2}, {".s8", ElementType::S8},
      {".u8", ElementType::U8},     {".s4", ElementType::S4},
      {".u4", ElementType::U4},     {".b1", ElementType::B1},
      {".f64", ElementType::F64},   {".f32", ElementType::F32},
      {".s32", ElementType::S32}};
  const llvm::StringRef Given = D.type(Index).getName();
  for (const auto &[Name, T] : Names)
    if (Name == Given)
      return T;
  D.fail("a matrix cannot have elements of '" + Given + "'");
  return ElementType::F16;
}

void takeRegisters(NativeDecoder &D, size_t Index, Fragment &F, bool IsResult) {
  const ptx::Type T = F.Type == ElementType::F64   ? F64
                      : F.Type == ElementType::F32 ? F32
                                                   : U32;
  for (const Row &R : IsResult
                          ? D.outputs(Index, F.countRegisters(), T.getBits())
                          : D.inputs(Index, F.countRegisters(), T))
    F.Registers.push_back({R.Constants, R.Offset});
}

void takeFragments(NativeDecoder &D, MatrixProduct &P) {
  size_t Index = 0;
  for (Fragment *F : {&P.D, &P.A, &P.B, &P.C})
    takeRegisters(D, Index++, *F, /*IsResult=*/F == &P.D);
}

FactorOrders takeOrders(NativeDecoder &D) {
  D.ignore({Mod::Row, Mod::Col});
  llvm::SmallVector<bool, 2> IsByRow;
  for (const Mod M : D.get().Modifiers)
    if (M == Mod::Row || M == Mod::Col)
      IsByRow.push_back(M == Mod::Row);
  if (IsByRow.size() == 2)
    return {!IsByRow[0], IsByRow[1]};
  D.fail("expected .row or .col for each of A and B");
  return {};
}

/// Whether products of \p Factor can be summed in \p Sum.
static bool canSum(ElementType Factor, ElementType Sum) {
  switch (Factor) {
  case ElementType::F16:
  case ElementType::E4M3:
  case ElementType::E5M2:
    return Sum == ElementType::F16 || Sum == ElementType::F32;
  case ElementType::BF16:
  case ElementType::TF32:
    return Sum == ElementType::F32;
  case ElementType::F64:
    return Sum == ElementType::F64;
  case ElementType::F32:
  case ElementType::S32:
    return false;
  default:
    return Sum == ElementType::S32;
  }
}

void takeArithmetic(NativeDecoder &D, MatrixProduct &P) {
  const ElementType A = P.A.Type, B = P.B.Type;
  const bool AreAlike =
      A == B || (getBits(A) == getBits(B) && getBits(A) <= 8 &&
                 isInteger(A) == isInteger(B));
  if (!AreAlike || !canSum(A, P.C.Type) || !canSum(A, P.D.Type))
    return D.fail("its types do not go together");

  if (A == ElementType::B1) {
    const int Operation = D.takeOneOf({Mod::And, Mod::Xor});
    if (Operation < 0 || !D.take(Mod::Popc))
      D.fail("expected .and.popc or .xor.popc");
    P.IsXor = Operation == 1;
  } else if (A == ElementType::F64) {
    using llvm::RoundingMode;
    static constexpr RoundingMode Modes[] = {
        RoundingMode::NearestTiesToEven, RoundingMode::TowardZero,
        RoundingMode::TowardNegative, RoundingMode::TowardPositive};
    if (const int Mode = D.takeOneOf({Mod::Rn, Mod::Rz, Mod::Rm, Mod::Rp});
        Mode >= 0)
      P.Rounding = Modes[Mode];
  } else if (isInteger(A)) {
    P.Saturates = D.take(Mod::Satfinite);
  }
}

void takeSparsity(NativeDecoder &D, size_t Index, MatrixProduct &P) {
  const Row Metadata = D.input(D.operand(Index), U32);
  const uint64_t Selector = D.immediate(Index + 1);
  if (const unsigned Limit = 4 / countMetadataLanes(P.A); Selector >= Limit)
    D.fail("its sparsity selector must be less than " + Twine(Limit));
  P.Sparsity = {{Metadata.Constants, Metadata.Offset}, unsigned(Selector)};
}

Multiplier::Multiplier(MatrixProduct P)
    : Routines(getTileRoutines()), Tiled(TiledProduct::plan(P)) {
  if (!Tiled)
    Plain = std::make_unique<MatrixProduct>(std::move(P));
}

void bindProduct(NativeDecoder &D, MatrixProduct P) {
  if (!D.hasFailed())
    D.bind([Product = Multiplier(std::move(P))](WarpState &W) {
      if (checkWholeWarp(W))
        Product.run({W.Rows, nullptr, nullptr, /*AddsC=*/true});
    });
}

} // namespace streamexecutor::ptxcpu
