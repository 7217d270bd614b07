//===- Matrix.h - What the matrix instructions share ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_MATRIX_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_MATRIX_H

#include "platforms/ptx-cpu/CodeGen/Native.h"
#include "platforms/ptx-cpu/Matrices/Product.h"

#include <memory>
#include <optional>

namespace streamexecutor::ptxcpu {

constexpr unsigned WholeWarpFlags = Opcode::Collective | Opcode::Aligned;

/// The fastest that the host can run.
const TileRoutines &getTileRoutines();

/// Fails the block and returns false unless all 32 lanes are active.
inline bool checkWholeWarp(const WarpState &W) {
  if (W.Mask != UINT32_MAX)
    W.fail(W.getFirstLane(), "all 32 threads of its warp must run this");
  return W.Mask == UINT32_MAX;
}

/// The instruction's type number \p Index.
ElementType takeElementType(NativeDecoder &D, size_t Index);

/// Fills in the registers of \p F from operand \p Index.
void takeRegisters(NativeDecoder &D, size_t Index, Fragment &F, bool IsResult);
/// The same for D, A, B and C, from the first four operands.
void takeFragments(NativeDecoder &D, MatrixProduct &P);

/// How the factors differ from the usual `.row.col`.
struct FactorOrders {
  bool IsAByColumn = false, IsBByRow = false;
};
FactorOrders takeOrders(NativeDecoder &D);

/// Takes the modifiers that say how to multiply and to add the types that \p P
/// has, and checks that those go together.
void takeArithmetic(NativeDecoder &D, MatrixProduct &P);

/// Takes a sparse product's metadata, and the selector that follows it.
void takeSparsity(NativeDecoder &D, size_t Index, MatrixProduct &P);

/// Runs a product with the tuned routines if they can, and else the plain way.
class Multiplier {
public:
  explicit Multiplier(MatrixProduct P);

  bool isTiled() const { return Tiled.has_value(); }
  void run(const ProductOperands &With) const {
    if (Tiled)
      return Tiled->run(Routines, With);
    multiplyPlainly(*Plain, With);
  }

private:
  const TileRoutines &Routines;
  std::optional<TiledProduct> Tiled;
  std::unique_ptr<MatrixProduct> Plain;
};

/// Binds a product whose operands are all in registers.
void bindProduct(NativeDecoder &D, MatrixProduct P);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_MATRIX_H
