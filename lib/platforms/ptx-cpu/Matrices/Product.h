//===- Product.h - A warp's product of matrices -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_PRODUCT_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_PRODUCT_H

#include "platforms/ptx-cpu/Matrices/Fragment.h"
#include "llvm/ADT/FloatingPointMode.h"

#include <optional>

namespace streamexecutor::ptxcpu {

/// Says where in its row each element of a sparse A belongs.
struct SparsityMetadata {
  MatrixRegister Register;
  /// Which of a quad's lanes give it.
  unsigned Selector;
};

/// D = A * B + C, as mma, wmma and wgmma all have it.
struct MatrixProduct {
  Fragment A, B, C, D;
  /// With this, A has half the columns that B has.
  std::optional<SparsityMetadata> Sparsity;
  /// Of each step of a sum of doubles.
  llvm::RoundingMode Rounding = llvm::RoundingMode::NearestTiesToEven;
  bool Negates = false;
  /// Whether a sum of integers is clamped.
  bool Saturates = false;
  /// Whether single bits are combined by xor, and not by and.
  bool IsXor = false;
  /// Whether each eight rows of A have their own eight rows of B.
  bool IsBatched = false;
};

/// How many lanes of each quad give the metadata of \p A.
unsigned countMetadataLanes(const Fragment &A);

/// Works out any product, one element at a time.
void multiplyPlainly(const MatrixProduct &P, const ProductOperands &With);

/// A product in the form that the tuned routines take.
class TiledProduct {
public:
  /// Nothing if they cannot do it.
  static std::optional<TiledProduct> plan(const MatrixProduct &P);

  TiledProduct(TiledProduct &&) = default;
  TiledProduct &operator=(TiledProduct &&) = default;

  void run(const TileRoutines &Routines, const ProductOperands &With) const {
    for (const TileProduct &Band : Bands)
      Routines.Multiply(Band, With);
  }

private:
  TiledProduct() = default;

  /// One for each 16 rows. They point into Registers.
  llvm::SmallVector<TileProduct, 1> Bands;
  std::vector<MatrixRegister> Registers;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_PRODUCT_H
