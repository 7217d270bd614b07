//===- MatrixTransfer.cpp - ldmatrix, stmatrix and movmatrix --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "platforms/ptx-cpu/Instructions/Matrix.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::ptxcpu {

namespace {

/// Finds where in shared memory the first \p Count lanes point.
bool locateMatrixRows(const WarpState &W, const MemoryOperand &At,
                      unsigned Count, int32_t *Offsets) {
  for (unsigned Lane = 0; Lane < Count; ++Lane) {
    const char *const Found = W.locate(At, Lane, 16, 16);
    if (W.Block->HasFailed || !W.check(Found, ptx::Space::Shared, Lane, 16, 16))
      return false;
    const auto Offset = int64_t(reinterpret_cast<uintptr_t>(Found) -
                                reinterpret_cast<uintptr_t>(W.Block->Shared));
    if (!llvm::isInt<32>(Offset)) {
      W.fail(Lane, "its address is not in shared memory");
      return false;
    }
    Offsets[Lane] = int32_t(Offset);
  }
  return true;
}

/// Row R of core matrix M is at the address that lane 8M + R gives.
template <bool IsStore> void decodeTransfer(NativeDecoder &D) {
  D.ignore({Mod::Sync, Mod::Aligned});
  const int Size = D.takeOneOf({Mod::X1, Mod::X2, Mod::X4});
  if (Size < 0 || D.takeShape() != MatrixShape{8, 8})
    return D.fail("expected .m8n8, and .x1, .x2 or .x4");
  Fragment F = {
      ElementType::F16, FragmentLayout::makeBlocks(8, 8 << Size, 2), {}};
  takeRegisters(D, IsStore, F, /*IsResult=*/!IsStore);
  const MemoryOperand At = D.address(D.operand(!IsStore), D.takeSpace());
  // As a rule, the lanes hold the very offsets that are needed.
  const bool HasOffsets = !D.IsChecked && At.Where == ptx::Space::Shared &&
                          At.Base.Bits == 32 && !At.IsCluster;
  D.bind([Registers = std::move(F.Registers), At, HasOffsets,
          IsTransposed = D.take(Mod::Trans),
          Transfer = IsStore ? getTileRoutines().Store
                             : getTileRoutines().Load](WarpState &W) {
    if (!checkWholeWarp(W))
      return;
    if (HasOffsets)
      return Transfer({W.Block->Shared + int64_t(At.Offset),
                       W.read<int32_t>(At.Base), IsTransposed},
                      W.Rows, Registers.data(), Registers.size());
    int32_t Offsets[WarpSize];
    if (!locateMatrixRows(W, At, 8 * Registers.size(), Offsets))
      return;
    if (Monitor *Checker = W.Block->Checker)
      for (unsigned Lane = 0; Lane < 8 * Registers.size(); ++Lane) {
        char *const Line = W.Block->Shared + Offsets[Lane];
        IsStore ? Checker->noteWrite(W, Lane, Line, 16, nullptr)
                : Checker->noteRead(W, Lane, Line, 16);
      }
    Transfer({W.Block->Shared, Offsets, IsTransposed}, W.Rows, Registers.data(),
             Registers.size());
  });
}

Value permute(Emitter &E, Value X,
              llvm::function_ref<unsigned(unsigned Lane)> GetSource) {
  llvm::SmallVector<int, WarpSize> Sources;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    Sources.push_back(static_cast<int>(GetSource(Lane)));
  return E.wrap(E.B.CreateShuffleVector(X, Sources));
}

void lowerTranspose(Emitter &E) {
  E.ignore({Mod::Sync, Mod::Aligned, Mod::Trans});
  if (E.takeShape() != MatrixShape{8, 8})
    return E.fail("expected .m8n8");
  Values Halves;
  for (unsigned Half = 0; Half < 2; ++Half) {
    const Value Pair = permute(E, E.in(1, U32), [&](unsigned Lane) {
      return (Lane % 4 * 2 + Half) * 4 + Lane / 8;
    });
    Halves.push_back((Pair >> ((E.getLane() & 4) * 4)).resize(16));
  }
  E.out(pack(Halves));
}

} // namespace

llvm::ArrayRef<Opcode> getMatrixTransferOpcodes() {
  static constexpr Opcode Table[] = {
      {"ldmatrix", "b16", WholeWarpFlags, decodeTransfer<false>},
      {"stmatrix", "b16", WholeWarpFlags | Opcode::NoResult,
       decodeTransfer<true>},
      {"movmatrix", "b16", WholeWarpFlags, lowerTranspose},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
