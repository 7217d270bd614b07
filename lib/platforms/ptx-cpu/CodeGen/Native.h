//===- Native.h - Instructions that are written in C++ ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A *native* instruction is a function in C++ that the interpreter calls, and
/// that works on the warp's rows in place. It suits large operations, which are
/// tuned once and cost no time to compile.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_NATIVE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_NATIVE_H

#include "platforms/ptx-cpu/Analysis/RowLayout.h"
#include "platforms/ptx-cpu/CodeGen/State.h"
#include "platforms/ptx-cpu/IR/Decoder.h"
#include "llvm/Support/Allocator.h"

#include <map>
#include <memory>

namespace streamexecutor::ptxcpu {

/// What an Opcode::Decode sees. It reads the instruction once, and binds a
/// function that holds what it found. The steps live as long as this does.
class NativeDecoder : public Decoder {
public:
  NativeDecoder(const Program &P, const RowLayout &Rows, bool IsChecked)
      : Decoder(P), IsChecked(IsChecked), Rows(Rows) {}

  /// A step with no code if the instruction does nothing, or is refused.
  Step decode(const Instruction &I);

  /// A register or a constant of type \p T. With \p MayBeWider, a register may
  /// have more bits, up to 64, and must then be read with WarpState::get.
  Row input(const Operand &O, ptx::Type T, bool MayBeWider = false);
  /// A register of \p Bits, or `_`.
  Row output(const Operand &O, unsigned Bits);
  /// The same for each part of a vector, which must have \p Count.
  std::vector<Row> inputs(size_t Index, size_t Count, ptx::Type T);
  std::vector<Row> outputs(size_t Index, size_t Count, unsigned Bits);

  MemoryOperand address(const Operand &O, StateSpace Space);
  /// An operand that must be an integer constant.
  uint64_t immediate(size_t Index);

  /// \p Run takes a `WarpState &`. Threads may call it at once, for different
  /// warps. One result may have the same row as an operand.
  template <typename F> void bind(F Run) {
    struct Bound {
      F Run;
      uint32_t Origin;
    };
    auto Kept = std::make_shared<Bound>(Bound{std::move(Run), Current->Origin});
    Made.Data = Kept.get();
    Made.Code = [](WarpState &W, const void *Data) {
      const Bound &Self = *static_cast<const Bound *>(Data);
      W.Origin = Self.Origin;
      Self.Run(W);
      return !W.Block->HasFailed;
    };
    Owned.push_back(std::move(Kept));
  }

  const bool IsChecked;

private:
  llvm::ArrayRef<Operand> getParts(size_t Index, size_t Count);
  Row makeConstants(uint64_t Value, unsigned Bits);

  const RowLayout &Rows;
  Step Made;
  std::vector<std::shared_ptr<void>> Owned;
  llvm::BumpPtrAllocator Allocator;
  std::map<std::pair<uint64_t, unsigned>, char *> ConstantRows;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_NATIVE_H
