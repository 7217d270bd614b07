//===- WMMA.cpp - wmma.load, wmma.store and wmma.mma ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The ISA leaves the layouts of fragments open, but real code counts on them.
/// These are an H100's.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/Matrix.h"

#include <algorithm>
#include <cstring>

namespace streamexecutor::ptxcpu {

namespace {

enum class WMMARole { A, B, Sums };

bool isWMMAShape(MatrixShape S, ElementType T) {
  const bool IsUsual = S == MatrixShape{16, 16, 16} ||
                       S == MatrixShape{32, 8, 16} ||
                       S == MatrixShape{8, 32, 16};
  switch (T) {
  case ElementType::F16:
  case ElementType::BF16:
  case ElementType::S8:
  case ElementType::U8:
    return IsUsual;
  case ElementType::TF32:
    return S == MatrixShape{16, 16, 8};
  case ElementType::S4:
  case ElementType::U4:
    return S == MatrixShape{8, 8, 32};
  case ElementType::B1:
    return S == MatrixShape{8, 8, 128};
  case ElementType::F64:
    return S == MatrixShape{8, 8, 4};
  case ElementType::F32:
    return IsUsual || isWMMAShape(S, ElementType::TF32);
  case ElementType::S32:
    return IsUsual || isWMMAShape(S, ElementType::S4) ||
           isWMMAShape(S, ElementType::B1);
  default:
    return false;
  }
}

/// m8n32 is done as the transpose of m32n8, with A and B exchanged.
bool isDoneTransposed(MatrixShape S) { return S.M < S.N; }

FragmentLayout layOutWMMA(WMMARole Role, MatrixShape S, ElementType T) {
  if (Role == WMMARole::Sums)
    return FragmentLayout::makeBlocks(std::max(S.M, S.N), std::min(S.M, S.N),
                                      2);
  const bool IsLeft = (Role == WMMARole::A) != isDoneTransposed(S);
  FragmentLayout L = FragmentLayout::makeFactor(
      T, Role == WMMARole::A ? S.M : S.N, S.K, IsLeft ? 16 : 8);
  // They keep the size that they had on sm_70.
  if (T == ElementType::F16)
    L.repeatTo(16);
  return L;
}

/// A load or a store of a fragment, in the largest pieces that are whole both
/// in a register and in memory.
struct FragmentAccess {
  /// A place in memory: the rows there are a stride apart.
  struct Position {
    unsigned Row, Byte;
  };
  struct Piece {
    MatrixRegister Register;
    unsigned ByteInLane;
    Position At;
  };

  template <bool IsStore, unsigned Bytes> void run(WarpState &W) const {
    if (!checkWholeWarp(W))
      return;
    // A result may take the place of the address or the stride.
    uintptr_t Corners[WarpSize];
    int64_t Strides[WarpSize];
    for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
      Strides[Lane] = int64_t(W.read<int32_t>(Stride)[Lane]) * ElementBits / 8;
      MemoryOperand Own = Address;
      Own.Offset += Lanes[Lane].Row * Strides[Lane] + Lanes[Lane].Byte;
      Corners[Lane] =
          reinterpret_cast<uintptr_t>(W.locate(Own, Lane, Bytes, Bytes));
      if (W.Block->HasFailed)
        return;
    }
    for (const Piece &P : Pieces) {
      const Row R = {P.Register.Constants, P.Register.Offset};
      for (unsigned Lane = 0; Lane < WarpSize; ++Lane) {
        auto *const InMemory = reinterpret_cast<char *>(
            Corners[Lane] + P.At.Row * Strides[Lane] + P.At.Byte);
        if (IsChecked && !W.check(InMemory, Address.Where, Lane, Bytes, Bytes))
          return;
        const unsigned InRow = Lane * std::max(Bytes, 4U) + P.ByteInLane;
        if (Monitor *Checker = IsChecked ? W.Block->Checker : nullptr) {
          IsStore ? Checker->noteWrite(W, Lane, InMemory, Bytes,
                                       W.read<char>(R) + InRow)
                  : Checker->noteRead(W, Lane, InMemory, Bytes);
          if (W.Block->HasFailed)
            return;
        }
        if (IsStore)
          std::memcpy(InMemory, W.read<char>(R) + InRow, Bytes);
        else
          std::memcpy(W.write<char>(R) + InRow, InMemory, Bytes);
      }
    }
  }

  template <bool IsStore, unsigned Bytes> void bindTo(NativeDecoder &D) {
    D.bind([Self = std::move(*this)](WarpState &W) {
      Self.run<IsStore, Bytes>(W);
    });
  }

  MemoryOperand Address;
  /// In elements.
  Row Stride;
  unsigned ElementBits;
  bool IsChecked;
  std::array<Position, WarpSize> Lanes;
  std::vector<Piece> Pieces;
};

template <bool IsStore> void decodeWMMAAccess(NativeDecoder &D) {
  D.ignore({Mod::Sync, Mod::Aligned});
  const int Letter =
      IsStore ? D.take(Mod::D) ? 2 : -1 : D.takeOneOf({Mod::A, Mod::B, Mod::C});
  const int Order = D.takeOneOf({Mod::Row, Mod::Col});
  if (Letter < 0 || Order < 0)
    return D.fail(Twine(IsStore ? "expected .d" : "expected .a, .b or .c") +
                  ", and .row or .col");
  const auto Role = WMMARole(Letter);
  const MatrixShape S = D.takeShape();
  Fragment F;
  F.Type = takeElementType(D, 0);
  const bool IsOnlyForSums =
                 F.Type == ElementType::F32 || F.Type == ElementType::S32,
             IsForBoth =
                 F.Type == ElementType::F16 || F.Type == ElementType::F64;
  if (!isWMMAShape(S, F.Type) ||
      (!IsForBoth && IsOnlyForSums != (Role == WMMARole::Sums)))
    return D.fail("there is no such fragment for its shape and type");
  F.Layout = layOutWMMA(Role, S, F.Type);
  takeRegisters(D, IsStore, F, /*IsResult=*/!IsStore);

  // From here on, a row of the layout is a row in memory.
  const unsigned Bits = getBits(F.Type);
  const bool IsTransposed =
      (Order == 1) !=
      (Role == WMMARole::Sums ? isDoneTransposed(S) : Role == WMMARole::B);
  if (IsTransposed && Bits < 8)
    return D.fail("with this type, A must be .row and B must be .col");
  if (IsTransposed)
    F.Layout.transpose();

  FragmentAccess Access = {D.address(D.operand(!IsStore), D.takeSpace()),
                           D.input(D.countOperands() > 2
                                       ? D.operand(2)
                                       : Operand::makeInteger(F.Layout.Columns),
                                   U32),
                           Bits,
                           D.IsChecked,
                           {},
                           {}};
  auto GetPosition = [&](MatrixPlace At) {
    return FragmentAccess::Position{At.Row, At.Column * Bits / 8};
  };
  llvm::transform(F.Layout.placeLanes(), Access.Lanes.begin(), GetPosition);
  const unsigned Packed = F.getElementsPerRegister(),
                 PerPiece = IsTransposed ? 1 : Packed;
  for (unsigned I = 0; I < F.Layout.Count; I += PerPiece)
    Access.Pieces.push_back({F.Registers[I / Packed], I % Packed * Bits / 8,
                             GetPosition(F.Layout.placeElement(I))});
  switch (PerPiece * Bits) {
  case 8:
    return Access.bindTo<IsStore, 1>(D);
  case 16:
    return Access.bindTo<IsStore, 2>(D);
  case 32:
    return Access.bindTo<IsStore, 4>(D);
  default:
    return Access.bindTo<IsStore, 8>(D);
  }
}

void decodeWMMAProduct(NativeDecoder &D) {
  D.ignore({Mod::Sync, Mod::Aligned});
  const MatrixShape S = D.takeShape();
  // A fragment is the same, whichever order it was loaded from.
  takeOrders(D);
  MatrixProduct P;
  const bool NamesFactors = D.get().Types.size() > 2;
  P.D.Type = takeElementType(D, 0);
  P.A.Type = NamesFactors ? takeElementType(D, 1) : ElementType::F16;
  P.B.Type = NamesFactors ? takeElementType(D, 2) : ElementType::F16;
  P.C.Type = takeElementType(D, NamesFactors ? 3 : 1);
  takeArithmetic(D, P);
  if (D.hasFailed() || !isWMMAShape(S, P.A.Type))
    return D.fail("there is no such shape for its types");
  P.A.Layout = layOutWMMA(WMMARole::A, S, P.A.Type);
  P.B.Layout = layOutWMMA(WMMARole::B, S, P.B.Type);
  P.C.Layout = P.D.Layout = layOutWMMA(WMMARole::Sums, S, P.D.Type);
  takeFragments(D, P);
  if (isDoneTransposed(S))
    std::swap(P.A, P.B);
  bindProduct(D, std::move(P));
}

} // namespace

llvm::ArrayRef<Opcode> getWMMAOpcodes() {
  static constexpr Opcode Table[] = {
      {"wmma.load", "", WholeWarpFlags, decodeWMMAAccess<false>},
      {"wmma.store", "", WholeWarpFlags | Opcode::NoResult,
       decodeWMMAAccess<true>},
      {"wmma.mma", "", WholeWarpFlags, decodeWMMAProduct},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
