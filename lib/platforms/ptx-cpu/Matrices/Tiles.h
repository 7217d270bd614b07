//===- Tiles.h - The tuned routines for matrices ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A *core matrix* has eight rows of 16 bytes. In a warp's registers it takes
/// one register, with four lanes to a row. A *tile* is 16x8 elements of a
/// product's result.
///
/// Code for several kinds of processor includes this, so it defines no
/// functions: the linker might keep a copy that the host cannot run.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_TILES_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_TILES_H

#include <cstdint>

namespace streamexecutor::ptxcpu {

enum class ElementType : uint8_t {
  F16,
  BF16,
  TF32,
  E4M3,
  E5M2,
  S8,
  U8,
  S4,
  U4,
  B1,
  F64,
  F32,
  S32
};

/// Where the 32 lanes of a register or a constant lie, aligned to 64 bytes.
struct MatrixRegister {
  /// If this is null, they are at Offset among the warp's rows.
  const char *Constants;
  uint32_t Offset;
};

/// Core matrices in memory.
struct CoreMatrices {
  char *Base;
  /// From Base to each row of each matrix. For a factor of a product, those of
  /// its first eight rows come first. A row of B is what the ISA calls a
  /// column.
  const int32_t *Offsets;
  /// Whether each is the transpose of what is wanted, in elements of 16 bits.
  bool IsTransposed;
};

/// Where a wgmma's descriptor puts the rows of one core matrix.
struct Swizzle {
  /// The bytes between rows: 16, 32, 64 or 128.
  uint32_t Pitch;
  /// The line of 128 bytes, among eight, at which the pattern starts.
  uint32_t Phase;
};

/// What a product works on, that its instruction does not fix.
struct ProductOperands {
  char *Rows;
  /// The factors that are not in registers.
  const CoreMatrices *A, *B;
  /// If this is false, C counts as zero.
  bool AddsC;
  /// If set, a B in memory is staged here, as floats aligned to 64 bytes, for
  /// other products to use. With IsBKept, one has done so, and B is not read.
  float *KeptB = nullptr;
  bool IsBKept = false;
};

/// D = A * B + C, for tiles that lie side by side. Each tile is read before it
/// is written, and A before any is.
struct TileProduct {
  ElementType TypeA, TypeB, TypeC, TypeD;
  bool Negates, Saturates;
  /// The core matrices along K, which are one or two.
  uint8_t Depth;
  uint8_t Tiles;
  /// A register for each core matrix, in the order of CoreMatrices::Offsets.
  const MatrixRegister *A, *B;
  /// Those of each tile, in the order of an mma's operand. These are one array
  /// only if it has no register twice.
  const MatrixRegister *C, *D;
};

struct TileRoutines {
  /// These move up to four core matrices. The offsets may lie in a register
  /// that is loaded.
  using Transfer = void (*)(const CoreMatrices &InMemory, char *Rows,
                            const MatrixRegister *Registers, unsigned Count);
  Transfer Load, Store;
  /// Gives the offsets of the rows of \p Count core matrices, from where each
  /// would start with no swizzling.
  void (*Locate)(Swizzle Pattern, const uint32_t *Starts, unsigned Count,
                 int32_t *Offsets);
  /// The factors' types come before ElementType::B1.
  void (*Multiply)(const TileProduct &Product, const ProductOperands &Operands);
};

extern const TileRoutines PortableTileRoutines;
#ifdef __x86_64__
extern const TileRoutines AVX2TileRoutines, AVX512TileRoutines;
#endif

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_MATRICES_TILES_H
