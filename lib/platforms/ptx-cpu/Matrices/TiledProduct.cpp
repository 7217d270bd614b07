//===- TiledProduct.cpp - Cuts a product into tiles -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Matrices/Product.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"

#include <cassert>

namespace streamexecutor::ptxcpu {

/// The first register whose first element is at \p Corner.
static MatrixRegister findRegister(const Fragment &F, MatrixPlace Corner) {
  unsigned Index = 0;
  while (!(F.Layout.placeElement(Index * F.getElementsPerRegister()) == Corner))
    ++Index;
  assert(Index < F.Registers.size() && "the layout is not made of blocks");
  return F.Registers[Index];
}

static bool overlap(llvm::ArrayRef<MatrixRegister> Written,
                    llvm::ArrayRef<MatrixRegister> Read) {
  return llvm::any_of(Written, [&](const MatrixRegister &W) {
    return llvm::any_of(Read, [&](const MatrixRegister &R) {
      return !R.Constants && R.Offset == W.Offset;
    });
  });
}

static bool isInPlace(llvm::ArrayRef<MatrixRegister> C,
                      llvm::ArrayRef<MatrixRegister> D) {
  if (C.size() != D.size())
    return false;
  for (size_t I = 0; I < D.size(); ++I)
    if (!overlap(D[I], C[I]) || overlap(D.take_front(I), D[I]))
      return false;
  return true;
}

std::optional<TiledProduct> TiledProduct::plan(const MatrixProduct &P) {
  if (P.Sparsity || P.IsBatched || P.A.Type >= ElementType::B1 ||
      P.A.Layout.Rows % 16)
    return std::nullopt;
  const unsigned CoreColumns = 128 / getBits(P.A.Type),
                 Depth = P.A.Layout.Columns / CoreColumns,
                 Tiles = P.B.Layout.Rows / 8;

  TiledProduct Plan;
  std::vector<MatrixRegister> &All = Plan.Registers, Written;
  // The bands point into this, so it must never move.
  All.reserve(P.A.Layout.Rows / 16 * (2 * Depth + Tiles * (Depth + 8)));
  auto AddFactor = [&](const Fragment &F, unsigned First, unsigned Rows) {
    const size_t Start = All.size();
    for (unsigned Row = 0; Row < Rows && !F.Registers.empty(); Row += 8)
      for (unsigned Core = 0; Core < Depth; ++Core)
        All.push_back(findRegister(F, {First + Row, Core * CoreColumns}));
    return llvm::ArrayRef<MatrixRegister>(All).drop_front(Start);
  };
  auto AddSums = [&](const Fragment &F, unsigned First) {
    const size_t Start = All.size();
    for (unsigned Tile = 0; Tile < Tiles; ++Tile)
      for (unsigned I = 0; I < 4; I += F.getElementsPerRegister())
        All.push_back(findRegister(F, {First + I / 2 * 8, Tile * 8 + I % 2}));
    return llvm::ArrayRef<MatrixRegister>(All).drop_front(Start);
  };

  for (unsigned Row = 0; Row < P.A.Layout.Rows; Row += 16) {
    const auto A = AddFactor(P.A, Row, 16), B = AddFactor(P.B, 0, Tiles * 8),
               C = AddSums(P.C, Row), D = AddSums(P.D, Row);
    if (overlap(Written, A))
      return std::nullopt;
    for (unsigned Tile = 0; Tile < Tiles; ++Tile) {
      auto GetPart = [&](llvm::ArrayRef<MatrixRegister> Whole) {
        return Whole.slice(Whole.size() / Tiles * Tile, Whole.size() / Tiles);
      };
      if (overlap(Written, GetPart(B)) || overlap(Written, GetPart(C)))
        return std::nullopt;
      llvm::append_range(Written, GetPart(D));
    }
    Plan.Bands.push_back({P.A.Type, P.B.Type, P.C.Type, P.D.Type, P.Negates,
                          P.Saturates, uint8_t(Depth), uint8_t(Tiles), A.data(),
                          B.data(), isInPlace(C, D) ? D.data() : C.data(),
                          D.data()});
  }
  return Plan;
}

} // namespace streamexecutor::ptxcpu
