//===- Fragment.h - Matrices in a warp's registers --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_FRAGMENT_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_FRAGMENT_H

#include "platforms/ptx-cpu/Matrices/Tiles.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <vector>

namespace streamexecutor::ptxcpu {

unsigned getBits(ElementType T);
bool isInteger(ElementType T);

struct MatrixPlace {
  unsigned Row = 0, Column = 0;

  friend MatrixPlace operator+(MatrixPlace A, MatrixPlace B) {
    return {A.Row + B.Row, A.Column + B.Column};
  }
  friend bool operator==(MatrixPlace A, MatrixPlace B) {
    return A.Row == B.Row && A.Column == B.Column;
  }
};

/// Which elements of a matrix each lane holds. Each bit that is set in the
/// number of the lane, or in that of the element within the lane, is one move
/// from the corner. B is taken as its transpose, so that K runs along its rows.
struct FragmentLayout {
  /// The usual layout is made of blocks of eight rows, in which four lanes
  /// share a row, and each has \p Run elements. The blocks go down a band of \p
  /// Band rows, then along it, and then to the next band.
  static FragmentLayout makeBlocks(unsigned Rows, unsigned Columns,
                                   unsigned Run, unsigned Band = 16);
  /// That of a factor, in which a run fills a register.
  static FragmentLayout makeFactor(ElementType T, unsigned Rows,
                                   unsigned Columns, unsigned Band = 16);

  /// Repeats the elements, until each lane has \p Total.
  void repeatTo(unsigned Total);
  void transpose();

  MatrixPlace placeElement(unsigned Element) const;
  std::array<MatrixPlace, 32> placeLanes() const;

  unsigned Rows = 0, Columns = 0;
  /// The elements in each lane.
  unsigned Count = 0;
  std::array<MatrixPlace, 5> LaneMoves;
  llvm::SmallVector<MatrixPlace, 7> ElementMoves;
};

struct Fragment {
  unsigned getRegisterBits() const {
    return Type == ElementType::F64 ? 64 : 32;
  }
  unsigned getElementsPerRegister() const {
    return getRegisterBits() / getBits(Type);
  }
  unsigned countRegisters() const {
    return Layout.Count / getElementsPerRegister();
  }

  ElementType Type = ElementType::F32;
  FragmentLayout Layout;
  /// Empty for a factor that is in memory.
  std::vector<MatrixRegister> Registers;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_FRAGMENT_H
