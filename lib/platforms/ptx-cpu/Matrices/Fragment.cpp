//===- Fragment.cpp - Matrices in a warp's registers ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Matrices/Fragment.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ErrorHandling.h"

#include <algorithm>

namespace streamexecutor::ptxcpu {

unsigned getBits(ElementType T) {
  switch (T) {
  case ElementType::B1:
    return 1;
  case ElementType::S4:
  case ElementType::U4:
    return 4;
  case ElementType::E4M3:
  case ElementType::E5M2:
  case ElementType::S8:
  case ElementType::U8:
    return 8;
  case ElementType::F16:
  case ElementType::BF16:
    return 16;
  case ElementType::TF32:
  case ElementType::F32:
  case ElementType::S32:
    return 32;
  case ElementType::F64:
    return 64;
  }
  llvm_unreachable("unknown type of element");
}

bool isInteger(ElementType T) {
  return T == ElementType::S32 ||
         (T >= ElementType::S8 && T <= ElementType::B1);
}

FragmentLayout FragmentLayout::makeBlocks(unsigned Rows, unsigned Columns,
                                          unsigned Run, unsigned Band) {
  FragmentLayout L = {Rows,
                      Columns,
                      Rows * Columns / 32,
                      {{{0, Run}, {0, 2 * Run}, {1, 0}, {2, 0}, {4, 0}}},
                      {}};
  Band = std::min(Band, Rows);
  for (unsigned Column = 1; Column < Run; Column *= 2)
    L.ElementMoves.push_back({0, Column});
  for (unsigned Row = 8; Row < Band; Row *= 2)
    L.ElementMoves.push_back({Row, 0});
  for (unsigned Column = 4 * Run; Column < Columns; Column *= 2)
    L.ElementMoves.push_back({0, Column});
  for (unsigned Row = Band; Row < Rows; Row *= 2)
    L.ElementMoves.push_back({Row, 0});
  return L;
}

FragmentLayout FragmentLayout::makeFactor(ElementType T, unsigned Rows,
                                          unsigned Columns, unsigned Band) {
  return makeBlocks(Rows, Columns, std::max(32 / getBits(T), 1U), Band);
}

void FragmentLayout::repeatTo(unsigned Total) {
  for (; Count < Total; Count *= 2)
    ElementMoves.emplace_back();
}

void FragmentLayout::transpose() {
  std::swap(Rows, Columns);
  for (MatrixPlace &Move : llvm::concat<MatrixPlace>(LaneMoves, ElementMoves))
    std::swap(Move.Row, Move.Column);
}

MatrixPlace FragmentLayout::placeElement(unsigned Element) const {
  MatrixPlace At;
  for (; Element; Element &= Element - 1)
    At = At + ElementMoves[__builtin_ctz(Element)];
  return At;
}

std::array<MatrixPlace, 32> FragmentLayout::placeLanes() const {
  std::array<MatrixPlace, 32> Places;
  for (unsigned Lane = 1; Lane < Places.size(); ++Lane)
    Places[Lane] = Places[Lane & (Lane - 1)] + LaneMoves[__builtin_ctz(Lane)];
  return Places;
}

} // namespace streamexecutor::ptxcpu
