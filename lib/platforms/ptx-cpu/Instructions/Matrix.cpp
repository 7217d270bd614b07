//===- Matrix.cpp - Matrices that are spread over a warp ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Instructions/Access.h"
#include "platforms/ptx-cpu/Instructions/Rounding.h"
#include "platforms/ptx-cpu/Runtime/BlockRunner.h"
#include "llvm/ADT/bit.h"

#include <cstring>

namespace streamexecutor::ptxcpu {

namespace {

/// An 8x8 matrix of 16-bit elements lies two to a lane, four lanes to a row. In
/// memory, row R of matrix M is at the address that lane 8M + R gives.
template <bool IsStore> void transferMatrices(Lanes &L) {
  const bool IsTransposed = L.Option & 1;
  uint64_t Rows[WarpSize];
  std::copy_n(L.Values[0], WarpSize, Rows);
  for (size_t M = 0; M < L.Option >> 1; ++M)
    for (size_t Lane = 0; Lane < WarpSize; ++Lane) {
      auto Pair = llvm::bit_cast<std::array<uint16_t, 2>>(
          uint32_t(IsStore ? L.Values[1 + M][Lane] : 0));
      for (size_t Half = 0; Half < 2; ++Half) {
        const size_t Row = Lane / 4, Column = Lane % 4 * 2 + Half;
        auto *Element = reinterpret_cast<uint16_t *>(
                            Rows[8 * M + (IsTransposed ? Column : Row)]) +
                        (IsTransposed ? Row : Column);
        (IsStore ? *Element : Pair[Half]) = IsStore ? Pair[Half] : *Element;
      }
      if (!IsStore)
        L.Values[M][Lane] = llvm::bit_cast<uint32_t>(Pair);
    }
}

template <bool IsStore> void lowerTransfer(Emitter &E) {
  E.ignore("sync aligned m8n8");
  const llvm::ArrayRef<Operand> Registers = E.operand(IsStore).getElements();
  if (const int Size = E.takeOneOf("x1 x2 x4");
      Size < 0 || Registers.size() != size_t(1) << Size)
    return E.fail("expected .x1, .x2 or .x4, and as many registers");
  const Access Rows(E, E.operand(!IsStore), takeSpace(E), 16);
  // Only the lanes that give a row need a sound address.
  const Value All =
      std::exchange(E.Mask, E.Mask.like(llvm::maxUIntN(8 * Registers.size())));
  Rows.check();
  E.Mask = All;

  Values Inputs = {Rows.getAddresses()};
  for (const Operand &O : IsStore ? Registers : llvm::ArrayRef<Operand>())
    Inputs.push_back(E.read(O, U32));
  const Values Loaded = E.callOut(transferMatrices<IsStore>, Inputs,
                                  IsStore ? 0 : Registers.size(),
                                  Registers.size() << 1 | E.take("trans"));
  for (size_t I = 0; I < Loaded.size(); ++I)
    E.write(Registers[I], Loaded[I].resize(32));
}

Value permute(Emitter &E, Value X,
              llvm::function_ref<unsigned(unsigned Lane)> GetSource) {
  llvm::SmallVector<int, WarpSize> Sources;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    Sources.push_back(static_cast<int>(GetSource(Lane)));
  return E.wrap(E.B.CreateShuffleVector(X, Sources));
}

void lowerTranspose(Emitter &E) {
  E.ignore("sync aligned m8n8 trans");
  Values Halves;
  for (unsigned Half = 0; Half < 2; ++Half) {
    const Value Pair = permute(E, E.in(1, U32), [&](unsigned Lane) {
      return (Lane % 4 * 2 + Half) * 4 + Lane / 8;
    });
    Halves.push_back((Pair >> ((E.getLane() & 4) * 4)).resize(16));
  }
  E.out(pack(Halves));
}

struct Product {
  uint8_t Depth;
  /// Elements of A or B in a register.
  uint8_t Packing;
  /// m8n8k4, which is four products, each on two quads of lanes.
  bool IsQuads, IsAByColumn, IsBByRow, IsCHalf, IsDHalf;
  uint8_t Unused;
};

struct Place {
  unsigned Row, Column;
};

Place placeAccumulator(const Product &P, bool IsHalf, unsigned Lane,
                       unsigned I) {
  if (!P.IsQuads)
    return {Lane / 4 + I / 2 * 8, Lane % 4 * 2 + I % 2};
  return IsHalf ? Place{Lane % 4 + Lane / 16 * 4, I}
                : Place{(Lane & 1) + (I & 2) + Lane / 16 * 4,
                        (I & 4) + (Lane & 2) + (I & 1)};
}

/// Each value holds two floats. The elements of A come first, then B's, then
/// C's.
void multiplyMatrices(Lanes &L) {
  const auto P = llvm::bit_cast<Product>(L.Option);
  const unsigned CountA = P.IsQuads ? 4 : P.Depth / 2,
                 CountB = P.IsQuads ? 4 : P.Depth / 4,
                 CountC = P.IsQuads ? 8 : 4;
  double A[4][16][16], B[4][16][8], Sums[4][16][8];
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
    auto Get = [&](unsigned I) {
      return llvm::bit_cast<float>(
          uint32_t(L.Values[I / 2][Lane] >> I % 2 * 32));
    };
    const unsigned Which = P.IsQuads ? Lane / 4 % 4 : 0, Quarter = Lane % 4,
                   Upper = Lane / 16 * 4;
    auto GetDepth = [&](unsigned I, unsigned Group) {
      return (Quarter + 4 * Group) * P.Packing + I % P.Packing;
    };
    for (unsigned I = 0; I < CountA; ++I)
      (!P.IsQuads ? A[0][Lane / 4 + I / P.Packing % 2 * 8]
                     [GetDepth(I, I / P.Packing / 2)]
       : P.IsAByColumn ? A[Which][I + Upper][Quarter]
                       : A[Which][Quarter + Upper][I]) = Get(I);
    for (unsigned I = 0; I < CountB; ++I)
      (!P.IsQuads   ? B[0][GetDepth(I, I / P.Packing)][Lane / 4]
       : P.IsBByRow ? B[Which][Quarter][I + Upper]
                    : B[Which][I][Quarter + Upper]) = Get(CountA + I);
    for (unsigned I = 0; I < CountC; ++I) {
      const Place At = placeAccumulator(P, P.IsCHalf, Lane, I);
      Sums[Which][At.Row][At.Column] = Get(CountA + CountB + I);
    }
  }
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    for (unsigned I = 0, Which = P.IsQuads ? Lane / 4 % 4 : 0; I < CountC;
         ++I) {
      const Place At = placeAccumulator(P, P.IsDHalf, Lane, I);
      double Sum = Sums[Which][At.Row][At.Column];
      for (unsigned K = 0; K < P.Depth; ++K)
        Sum += A[Which][At.Row][K] * B[Which][K][At.Column];
      L.Values[I][Lane] = llvm::bit_cast<uint64_t>(Sum);
    }
}

void readFragment(Emitter &E, size_t Index, ptx::Type T, size_t Count,
                  Values &Floats) {
  const llvm::ArrayRef<Operand> Registers = E.operand(Index).getElements();
  if (Registers.size() * 32 != Count * T.LaneBits)
    return E.fail("operand " + Twine(Index) + " should have " +
                  Twine(Count * T.LaneBits / 32) + " registers");
  for (const Operand &O : Registers)
    for (unsigned Half = 0; Half < 32U / T.LaneBits; ++Half) {
      const Value Bits = E.read(O, {T == F32 ? T.Kind : ptx::Type::Bits, 32})
                             .asBits()
                             .part(Half, T.LaneBits);
      Floats.push_back(
          widen(T.Kind == ptx::Type::TensorFloat ? Bits & ~0x1FFF : Bits, T));
    }
}

void lowerMultiplyMatrices(Emitter &E) {
  E.ignore("sync aligned row col");
  const int Shape = E.takeOneOf("m16n8k4 m16n8k8 m16n8k16 m8n8k4");
  const ptx::Type D = E.type(), A = E.type(1), B = E.type(2), C = E.type(3);
  if (Shape < 0 || A != B || !isOneOf(C, "f16 f32") ||
      !isOneOf(A, Shape == 3   ? "f16"
                  : Shape == 0 ? "tf32"
                  : Shape == 1 ? "f16 bf16 tf32"
                               : "f16 bf16"))
    return E.fail("ptx-cpu has only the f16, bf16 and tf32 shapes",
                  ErrorKind::Unsupported);
  const Product P = {
      uint8_t(Shape == 3 ? 4 : 4 << Shape),
      uint8_t(32 / A.LaneBits),
      Shape == 3,
      E.get().Text.contains(".col.row") || E.get().Text.contains(".col.col"),
      E.get().Text.contains(".row.row") || E.get().Text.contains(".col.row"),
      C == F16,
      D == F16,
      0};
  const unsigned CountC = P.IsQuads ? 8 : 4;
  Values Floats, Pairs;
  readFragment(E, 1, A, P.IsQuads ? 4 : P.Depth / 2, Floats);
  readFragment(E, 2, B, P.IsQuads ? 4 : P.Depth / 4, Floats);
  readFragment(E, 3, C, CountC, Floats);
  for (size_t I = 0; I < Floats.size(); I += 2)
    Pairs.push_back(
        pack({Floats[I], Floats[std::min(I + 1, Floats.size() - 1)]}));

  const Values Sums =
      E.callOut(multiplyMatrices, Pairs, CountC, llvm::bit_cast<uint64_t>(P));
  const llvm::ArrayRef<Operand> Places = E.operand(0).getElements();
  if (Places.size() * 32 != size_t(CountC) * D.LaneBits)
    return E.fail("the result should have " + Twine(CountC * D.LaneBits / 32) +
                  " registers");
  auto Round = [&](size_t I) {
    return narrow(Sums[I].asFloat(), D, Rounding::Nearest);
  };
  for (size_t I = 0; I < Places.size(); ++I)
    E.write(Places[I],
            P.IsDHalf ? pack({Round(2 * I), Round(2 * I + 1)}) : Round(I));
}

} // namespace

llvm::ArrayRef<Opcode> getMatrixOpcodes() {
  constexpr unsigned WholeWarp = Opcode::Collective | Opcode::Aligned;
  static constexpr Opcode Table[] = {
      {"ldmatrix", "b16", WholeWarp, lowerTransfer<false>},
      {"stmatrix", "b16", WholeWarp | Opcode::NoResult, lowerTransfer<true>},
      {"movmatrix", "b16", WholeWarp, lowerTranspose},
      {"mma", "f16 f32", WholeWarp, lowerMultiplyMatrices},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
