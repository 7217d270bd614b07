//===- MMA.cpp - mma, dense and sparse ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/Matrix.h"

namespace streamexecutor::ptxcpu {

namespace {

/// m8n8k4 of f16 is four products, each on two quads that are 16 lanes apart.
/// Here their matrices lie one below another.
FragmentLayout layOutBatchedFactor(bool IsKAcrossLanes) {
  if (IsKAcrossLanes)
    return {32,
            4,
            4,
            {{{0, 1}, {0, 2}, {8, 0}, {16, 0}, {4, 0}}},
            {{1, 0}, {2, 0}}};
  return {
      32, 4, 4, {{{1, 0}, {2, 0}, {8, 0}, {16, 0}, {4, 0}}}, {{0, 1}, {0, 2}}};
}

FragmentLayout layOutBatchedSums(ElementType T) {
  if (T == ElementType::F16)
    return {32,
            8,
            8,
            {{{1, 0}, {2, 0}, {8, 0}, {16, 0}, {4, 0}}},
            {{0, 1}, {0, 2}, {0, 4}}};
  return {32,
          8,
          8,
          {{{1, 0}, {0, 2}, {8, 0}, {16, 0}, {4, 0}}},
          {{0, 1}, {2, 0}, {0, 4}}};
}

bool isMMAShape(MatrixShape S, ElementType T, bool IsSparse) {
  if (S.N != 8 || (S.M != 8 && S.M != 16))
    return false;
  const unsigned RowBits = S.K * getBits(T);
  if (IsSparse)
    return S.M == 16 && T != ElementType::B1 && T != ElementType::F64 &&
           (RowBits == 256 || RowBits == 512);
  if (T == ElementType::F64)
    return S.K == 4 || (S.M == 16 && (S.K == 8 || S.K == 16));
  if (S.M == 8)
    return T == ElementType::F16 ? S.K == 4 : isInteger(T) && RowBits == 128;
  return RowBits == 128 || RowBits == 256;
}

void decodeMMA(NativeDecoder &D) {
  D.ignore({Mod::Sync, Mod::Aligned});
  const bool IsSparse = D.takeOneOf({Mod::Sp, Mod::SpOrderedMetadata}) >= 0;
  const MatrixShape S = D.takeShape();
  const FactorOrders Orders = takeOrders(D);
  MatrixProduct P;
  size_t Index = 0;
  for (Fragment *F : {&P.D, &P.A, &P.B, &P.C})
    F->Type = takeElementType(D, Index++);
  takeArithmetic(D, P);
  if (!isMMAShape(S, P.A.Type, IsSparse))
    return D.fail("there is no such shape for its types");

  P.IsBatched = S.M == 8 && P.A.Type == ElementType::F16;
  if (P.IsBatched) {
    P.A.Layout = layOutBatchedFactor(Orders.IsAByColumn);
    P.B.Layout = layOutBatchedFactor(Orders.IsBByRow);
    P.C.Layout = layOutBatchedSums(P.C.Type);
    P.D.Layout = layOutBatchedSums(P.D.Type);
  } else {
    if (Orders.IsAByColumn || Orders.IsBByRow)
      return D.fail("this shape takes only .row.col");
    P.A.Layout = FragmentLayout::makeFactor(P.A.Type, S.M, S.K >> IsSparse);
    P.B.Layout = FragmentLayout::makeFactor(P.B.Type, S.N, S.K);
    P.C.Layout = P.D.Layout = FragmentLayout::makeBlocks(S.M, S.N, 2);
  }
  takeFragments(D, P);
  if (IsSparse)
    takeSparsity(D, 4, P);
  bindProduct(D, std::move(P));
}

} // namespace

llvm::ArrayRef<Opcode> getMMAOpcodes() {
  static constexpr Opcode Table[] = {{"mma", "", WholeWarpFlags, decodeMMA}};
  return Table;
}

} // namespace streamexecutor::ptxcpu
