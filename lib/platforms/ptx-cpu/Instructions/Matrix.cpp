//===- Matrix.cpp - Matrices that are spread over a warp ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Emitter.h"
#include "platforms/ptx-cpu/CodeGen/Native.h"
#include "platforms/ptx-cpu/Instructions/Families.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/bit.h"

#include <cstring>

namespace streamexecutor::ptxcpu {

namespace {

/// An 8x8 matrix of 16-bit elements lies two to a lane, four lanes to a row. In
/// memory, row R of matrix M is at the address that lane 8M + R gives.
template <bool IsStore> void decodeTransfer(NativeDecoder &D) {
  D.ignore({Mod::Sync, Mod::Aligned});
  const int Size = D.takeOneOf({Mod::X1, Mod::X2, Mod::X4});
  if (Size < 0 || D.takeShape() != MatrixShape{8, 8})
    return D.fail("expected .m8n8, and .x1, .x2 or .x4");
  D.bind([Registers = IsStore ? D.inputs(1, 1 << Size, U32)
                              : D.outputs(0, 1 << Size, 32),
          At = D.address(D.operand(!IsStore), D.takeSpace()),
          IsTransposed = D.take(Mod::Trans)](WarpState &W) {
    char *Rows[WarpSize];
    for (unsigned Lane = 0; Lane < 8 * Registers.size(); ++Lane)
      if (!(Rows[Lane] = W.locate(At, Lane, 16, 16)))
        return;
    for (size_t M = 0; M < Registers.size(); ++M)
      for (unsigned I = 0; I < 64; ++I) {
        char *Element = IsTransposed ? Rows[8 * M + I % 8] + I / 8 * 2
                                     : Rows[8 * M + I / 8] + I % 8 * 2;
        if (IsStore)
          std::memcpy(Element, W.read<char>(Registers[M]) + 2 * I, 2);
        else
          std::memcpy(W.write<char>(Registers[M]) + 2 * I, Element, 2);
      }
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

llvm::ArrayRef<Opcode> getMatrixOpcodes() {
  constexpr unsigned WholeWarp = Opcode::Collective | Opcode::Aligned;
  static constexpr Opcode Table[] = {
      {"ldmatrix", "b16", WholeWarp, decodeTransfer<false>},
      {"stmatrix", "b16", WholeWarp | Opcode::NoResult, decodeTransfer<true>},
      {"movmatrix", "b16", WholeWarp, lowerTranspose},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
