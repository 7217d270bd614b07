//===- PlainProduct.cpp - A product, element by element -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Every type of element fits a double, and so does every sum of integers.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Matrices/Product.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/Compiler.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace streamexecutor::ptxcpu {

namespace {

class PlainMatrix {
public:
  explicit PlainMatrix(const FragmentLayout &L, bool IsByColumn = false)
      : RowStride(IsByColumn ? 1 : L.Columns),
        ColumnStride(IsByColumn ? L.Rows : 1),
        Values(size_t(L.Rows) * L.Columns) {}

  double &operator[](MatrixPlace At) {
    return Values[At.Row * RowStride + At.Column * ColumnStride];
  }

private:
  unsigned RowStride, ColumnStride;
  llvm::SmallVector<double, 256> Values;
};

double decodeHalf(uint64_t Bits) {
  const uint64_t Exponent = Bits >> 10 & 31, Fraction = Bits & 0x3FF;
  const double Size =
      Exponent == 0 ? double(Fraction) * 0x1p-24
                    : llvm::bit_cast<double>(
                          (Exponent == 31 ? 2047 : Exponent + 1023 - 15) << 52 |
                          Fraction << 42);
  return llvm::bit_cast<double>(llvm::bit_cast<uint64_t>(Size) | (Bits & 0x8000)
                                                                     << 48);
}

LLVM_ATTRIBUTE_ALWAYS_INLINE double decodeElement(ElementType T,
                                                  uint64_t Bits) {
  switch (T) {
  case ElementType::F16:
    return decodeHalf(Bits);
  case ElementType::E5M2:
    return decodeHalf(Bits << 8);
  case ElementType::E4M3:
    return (Bits & 0x7F) == 0x7F
               ? NAN
               : 256 * decodeHalf((Bits & 0x80) << 8 | (Bits & 0x7F) << 7);
  case ElementType::BF16:
    return llvm::bit_cast<float>(uint32_t(Bits << 16));
  case ElementType::TF32:
    return llvm::bit_cast<float>(uint32_t(Bits & ~0x1FFF));
  case ElementType::F32:
    return llvm::bit_cast<float>(uint32_t(Bits));
  case ElementType::F64:
    return llvm::bit_cast<double>(Bits);
  case ElementType::S4:
  case ElementType::S8:
  case ElementType::S32:
    return double(llvm::SignExtend64(Bits, getBits(T)));
  default:
    return double(Bits);
  }
}

uint64_t encodeSum(const MatrixProduct &P, double Sum) {
  if (P.D.Type == ElementType::F64)
    return llvm::bit_cast<uint64_t>(Sum);
  if (P.D.Type == ElementType::S32)
    return int64_t(P.Saturates ? std::clamp<double>(Sum, INT32_MIN, INT32_MAX)
                               : Sum);
  if (std::isnan(Sum))
    return llvm::maxIntN(getBits(P.D.Type));
  // The GPU has no negative sum of zeros, but for the m8n8k4 that gives f16.
  if (Sum == 0 && !(P.IsBatched && P.D.Type == ElementType::F16))
    return 0;
  if (P.D.Type == ElementType::F32)
    return llvm::bit_cast<uint32_t>(float(Sum));
  llvm::APFloat Half(Sum);
  bool IsInexact = false;
  Half.convert(llvm::APFloat::IEEEhalf(), P.Rounding, &IsInexact);
  return Half.bitcastToAPInt().getZExtValue();
}

/// Field number \p Index of an array of fields of \p Bits.
uint64_t readField(const char *Array, unsigned Index, unsigned Bits) {
  auto Read = [&](auto Word) -> uint64_t {
    std::memcpy(&Word, Array + Index * Bits / 8 / sizeof(Word) * sizeof(Word),
                sizeof(Word));
    return Word;
  };
  return Bits == 64
             ? Read(uint64_t())
             : Read(uint32_t()) >> Index * Bits % 32 & llvm::maxUIntN(Bits);
}

const char *findLanes(const MatrixRegister &R, const char *Rows) {
  return R.Constants ? R.Constants : Rows + R.Offset;
}

void readRegisters(const Fragment &F, const char *Rows, PlainMatrix &To) {
  const unsigned Bits = getBits(F.Type), Packed = F.getElementsPerRegister();
  const auto Lanes = F.Layout.placeLanes();
  // Of an element that is repeated, the first copy counts.
  for (unsigned I = F.Layout.Count; I--;) {
    const char *const Register = findLanes(F.Registers[I / Packed], Rows);
    const MatrixPlace At = F.Layout.placeElement(I);
    for (unsigned Lane = 0, Field = I % Packed; Lane < Lanes.size(); ++Lane)
      To[At + Lanes[Lane]] = decodeElement(
          F.Type, readField(Register, Lane * Packed + Field, Bits));
  }
}

void readCores(const Fragment &F, const CoreMatrices &From, PlainMatrix &To) {
  const unsigned Bits = getBits(F.Type), CoreColumns = 128 / Bits;
  const int32_t *Offset = From.Offsets;
  for (unsigned Row = 0; Row < F.Layout.Rows; Row += 8)
    for (unsigned Column = 0; Column < F.Layout.Columns; Column += CoreColumns)
      for (unsigned I = 0; I < 8; ++I, ++Offset)
        for (unsigned J = 0; J < CoreColumns; ++J)
          To[From.IsTransposed ? MatrixPlace{Row + J, Column + I}
                               : MatrixPlace{Row + I, Column + J}] =
              decodeElement(F.Type, readField(From.Base + *Offset, J, Bits));
}

/// The column of B that meets the element of a sparse A at \p At.
///
/// Two bits of metadata choose one *unit* among four. A unit is an element,
/// half of a tf32, or two elements of four bits.
unsigned findSparseColumn(const MatrixProduct &P, const char *Rows,
                          MatrixPlace At) {
  const unsigned Bits = getBits(P.A.Type), UnitBits = std::clamp(Bits, 8U, 16U),
                 Unit = At.Column * Bits / UnitBits, Half = At.Row / 8;
  // A lane has eight units of both its rows, or sixteen of one.
  const unsigned Lane = At.Row % 8 * 4 +
                        P.Sparsity->Selector * countMetadataLanes(P.A) +
                        (UnitBits == 16 ? Unit / 8 : Unit / 16 * 2 + Half);
  const unsigned Field = UnitBits == 16 ? Half * 8 + Unit % 8 : Unit % 16;
  const unsigned Chosen =
      readField(findLanes(P.Sparsity->Register, Rows), Lane * 16 + Field, 2);
  return (Unit / 2 * 4 + Chosen) * UnitBits / Bits +
         (Bits == 4 && At.Column % 2);
}

double fuseDoubles(double X, double Y, double Sum, llvm::RoundingMode Mode) {
  const double Nearest = std::fma(X, Y, Sum);
  if (std::isnan(Nearest)) {
    // Processors differ in which NaN they give.
    for (const double Given : {X, Y, Sum})
      if (std::isnan(Given))
        return llvm::bit_cast<double>(llvm::bit_cast<uint64_t>(Given) |
                                      uint64_t(1) << 51);
    return llvm::bit_cast<double>(uint64_t(0xFFF8) << 48);
  }
  if (Mode == llvm::RoundingMode::NearestTiesToEven)
    return Nearest;
  llvm::APFloat Result(X);
  Result.fusedMultiplyAdd(llvm::APFloat(Y), llvm::APFloat(Sum), Mode);
  return Result.convertToDouble();
}

/// Adds the products of \p X and each element of \p Factors to \p Sums.
void addProducts(const MatrixProduct &P, double X, const double *Factors,
                 double *Sums) {
  auto Update = [&](auto Add) {
    std::transform(Factors, Factors + P.D.Layout.Columns, Sums, Sums, Add);
  };
  if (P.IsXor)
    return Update([X](double Y, double Sum) { return Sum + (X != Y); });
  if (P.A.Type != ElementType::F64)
    return Update([X](double Y, double Sum) { return Sum + X * Y; });
  Update(
      [&](double Y, double Sum) { return fuseDoubles(X, Y, Sum, P.Rounding); });
}

} // namespace

unsigned countMetadataLanes(const Fragment &A) {
  const unsigned Bits = getBits(A.Type);
  return A.Layout.Columns * Bits / std::clamp(Bits, 8U, 16U) / 8;
}

void multiplyPlainly(const MatrixProduct &P, const ProductOperands &With) {
  PlainMatrix A(P.A.Layout), B(P.B.Layout, /*IsByColumn=*/true),
      Sums(P.C.Layout);
  With.A ? readCores(P.A, *With.A, A) : readRegisters(P.A, With.Rows, A);
  With.B ? readCores(P.B, *With.B, B) : readRegisters(P.B, With.Rows, B);
  if (With.AddsC)
    readRegisters(P.C, With.Rows, Sums);

  for (unsigned Row = 0; Row < P.A.Layout.Rows; ++Row)
    for (unsigned K = 0; K < P.A.Layout.Columns; ++K) {
      const MatrixPlace First = {
          P.IsBatched ? Row / 8 * 8 : 0,
          P.Sparsity ? findSparseColumn(P, With.Rows, {Row, K}) : K};
      addProducts(P, P.Negates ? -A[{Row, K}] : A[{Row, K}], &B[First],
                  &Sums[{Row, 0}]);
    }

  const unsigned Bytes = getBits(P.D.Type) / 8,
                 Packed = P.D.getElementsPerRegister();
  const auto Lanes = P.D.Layout.placeLanes();
  for (unsigned I = 0; I < P.D.Layout.Count; ++I) {
    char *To =
        With.Rows + P.D.Registers[I / Packed].Offset + I % Packed * Bytes;
    const MatrixPlace At = P.D.Layout.placeElement(I);
    for (const MatrixPlace Lane : Lanes) {
      const uint64_t Bits = encodeSum(P, Sums[At + Lane]);
      std::memcpy(To, &Bits, Bytes);
      To += Packed * Bytes;
    }
  }
}

} // namespace streamexecutor::ptxcpu
