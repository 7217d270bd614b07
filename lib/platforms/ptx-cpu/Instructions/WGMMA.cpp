//===- WGMMA.cpp - wgmma.mma_async ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Each warp of the four works out its own 16 rows, as soon as it issues the
/// instruction.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/Matrix.h"
#include "platforms/ptx-cpu/Matrices/KeptFactors.h"

namespace streamexecutor::ptxcpu {

namespace {

constexpr unsigned MaxWGMMAColumns = 256;

/// A factor that a descriptor finds in shared memory.
struct DescribedFactor {
  /// A sparse product's B is four deep.
  static constexpr unsigned MaxDepth = 4,
                            MaxCores = MaxWGMMAColumns / 8 * MaxDepth;

  /// Gives the offset of each row of its core matrices, from its group of eight
  /// rows number \p First on. Returns false if the block has failed.
  bool locate(const WarpState &W, const TileRoutines &Routines, unsigned First,
              int32_t *Offsets) const {
    const uint64_t Bits = W.read<uint64_t>(Descriptor)[0];
    auto GetBytes = [&](unsigned At) {
      return uint32_t(Bits >> At & 0x3FFF) * 16;
    };
    const uint32_t Start = GetBytes(0), Leading = GetBytes(16),
                   Stride = GetBytes(32);
    // A swizzled line holds two, four or eight core matrices side by side.
    const unsigned Mode = Bits >> 62, Shift = Mode ? 4 - Mode : 0;
    auto GetAlongLines = [&](unsigned Core) {
      return (Core >> Shift) * Leading + (Core & ((1 << Shift) - 1)) * 16;
    };

    const bool AreLinesAcrossK = IsTransposed && Mode;
    uint32_t AlongK[MaxDepth];
    for (unsigned Core = 0; Core < MaxDepth; ++Core)
      AlongK[Core] =
          Start + (AreLinesAcrossK ? Core * Stride : GetAlongLines(Core));
    // Each group gives all that it might have, and the next overwrites the
    // rest.
    uint32_t Starts[MaxCores];
    for (unsigned I = 0; I < Groups; ++I) {
      const uint32_t Across =
          AreLinesAcrossK ? GetAlongLines(First + I) : (First + I) * Stride;
      for (unsigned Core = 0; Core < MaxDepth; ++Core)
        Starts[size_t(I) * Depth + Core] = Across + AlongK[Core];
    }
    Routines.Locate({16U << Shift, uint32_t(Bits >> 49 & 7)}, Starts,
                    Groups * Depth, Offsets);
    for (unsigned I = 0; IsChecked && I < 8 * Groups * Depth; ++I) {
      const char *const Line = W.Block->OwnShared + Offsets[I];
      if (!W.check(Line, ptx::Space::Shared, 0, 16, 16))
        return false;
      if (Monitor *Checker = W.Block->Checker)
        Checker->noteRead(W, 0, Line, 16);
    }
    return true;
  }

  Row Descriptor;
  /// Its core matrices, across K and along it.
  unsigned Groups, Depth;
  bool IsChecked;
  bool IsTransposed = false;
};

DescribedFactor takeDescriptor(NativeDecoder &D, size_t Index,
                               const Fragment &F) {
  return {D.input(D.operand(Index), U64), F.Layout.Rows / 8,
          F.Layout.Columns * getBits(F.Type) / 128, D.IsChecked};
}

/// Whether operand \p Index is \p IfTrue. If not, it must be \p IfFalse.
bool takeChoice(NativeDecoder &D, size_t Index, int IfFalse, int IfTrue) {
  const auto Given = int64_t(D.immediate(Index));
  if (Given != IfFalse && Given != IfTrue)
    D.fail("operand " + Twine(Index) + " should be " + Twine(IfFalse) + " or " +
           Twine(IfTrue));
  return Given == IfTrue;
}

bool isWGMMAShape(MatrixShape S, ElementType T, bool IsSparse) {
  const unsigned Bits = getBits(T);
  return S.M == 64 && S.N % 8 == 0 && S.N <= MaxWGMMAColumns &&
         S.K * Bits == 256U << IsSparse && Bits != 4 && Bits != 64 &&
         !(IsSparse && Bits == 1);
}

void decodeWGMMA(NativeDecoder &D) {
  D.ignore({Mod::Sync, Mod::Aligned});
  const bool IsSparse = D.take(Mod::Sp);
  const MatrixShape S = D.takeShape();
  MatrixProduct P;
  P.C.Type = P.D.Type = takeElementType(D, 0);
  P.A.Type = takeElementType(D, 1);
  P.B.Type = takeElementType(D, 2);
  takeArithmetic(D, P);
  if (!isWGMMAShape(S, P.A.Type, IsSparse))
    return D.fail("there is no such shape for its types");
  P.A.Layout = FragmentLayout::makeFactor(P.A.Type, 16, S.K >> IsSparse);
  P.B.Layout = FragmentLayout::makeFactor(P.B.Type, S.N, S.K);
  P.D.Layout = FragmentLayout::makeBlocks(16, S.N, 2);
  takeRegisters(D, 0, P.D, /*IsResult=*/true);
  P.C = P.D;

  std::optional<DescribedFactor> A;
  if (D.operand(1).Kind == Operand::Vector)
    takeRegisters(D, 1, P.A, /*IsResult=*/false);
  else
    A = takeDescriptor(D, 1, P.A);
  DescribedFactor B = takeDescriptor(D, 2, P.B);
  if (IsSparse)
    takeSparsity(D, 3, P);
  size_t Next = IsSparse ? 5 : 3;
  const Row AddsC = D.input(D.operand(Next++), Pred);
  if (!isInteger(P.A.Type)) {
    P.Negates = takeChoice(D, Next, 1, -1) != takeChoice(D, Next + 1, 1, -1);
    Next += 2;
  }
  if (getBits(P.A.Type) == 16) {
    if (A)
      A->IsTransposed = takeChoice(D, Next++, 0, 1);
    B.IsTransposed = takeChoice(D, Next, 0, 1);
  }
  if (D.hasFailed())
    return;

  const uint32_t Kind = S.N << 8 | uint32_t(P.B.Type) << 1 | B.IsTransposed;
  D.bind([Product = Multiplier(std::move(P)), &Routines = getTileRoutines(), A,
          B, AddsC, Kind, Count = S.N * S.K](WarpState &W) {
    int32_t OffsetsOfA[8 * 4], OffsetsOfB[8 * DescribedFactor::MaxCores];
    // The checked mode goes the plain way.
    const KeptFactors::Place Kept =
        Product.isTiled() && !W.isChecked()
            ? W.Block->Factors->find(W.read<uint64_t>(B.Descriptor)[0], Kind,
                                     Count)
            : KeptFactors::Place();
    if (!checkWholeWarp(W) ||
        (A && !A->locate(W, Routines, W.Warp % 4 * 2, OffsetsOfA)) ||
        (!Kept.IsFilled && !B.locate(W, Routines, 0, OffsetsOfB)))
      return;
    const CoreMatrices CoresOfA = {W.Block->OwnShared, OffsetsOfA,
                                   A && A->IsTransposed},
                       CoresOfB = {W.Block->OwnShared, OffsetsOfB,
                                   B.IsTransposed};
    Product.run({W.Rows, A ? &CoresOfA : nullptr, &CoresOfB, W.test(AddsC) != 0,
                 Kept.Floats, Kept.IsFilled});
  });
}

} // namespace

llvm::ArrayRef<Opcode> getWGMMAOpcodes() {
  static constexpr Opcode Table[] = {
      {"wgmma.mma_async", "", WholeWarpFlags | Opcode::Accumulates,
       decodeWGMMA},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
