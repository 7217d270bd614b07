//===- Faults.cpp - Finding and reporting a thread's fault ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/BlockRunner.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::ptxcpu {

void BlockRunner::fail(llvm::StringRef Text, unsigned Thread,
                       const Twine &What) {
  if (std::exchange(State.HasFailed, 1))
    return;
  const auto *Threads = State.ThreadIndices;
  Grid.Fail(llvm::formatv(
      "kernel '{0}', block ({1}, {2}, {3}), thread ({4}, {5}, {6}), {7}: "
      "'{8}': {9}",
      Grid.Source.getName(), State.Index[0], State.Index[1], State.Index[2],
      Threads[0][Thread], Threads[1][Thread], Threads[2][Thread],
      Grid.Source.getProgram().Lines->describe(Text.data()), Text, What.str()));
}

void BlockRunner::fail(const WarpState &W, unsigned Lane, const Twine &What) {
  fail(Grid.Source.getProgram().Spellings[W.Origin],
       W.Warp * Grid.Compiled.Form.Width + Lane, What);
}

/// Global stands for all that is none of the block's own memory.
ptx::Space BlockRunner::classify(uint64_t Address, uint64_t Bytes) const {
  const Program &P = Grid.Source.getProgram();
  auto IsIn = [&](const char *Begin, uint64_t Size) {
    return Bytes <= Size &&
           Address - reinterpret_cast<uintptr_t>(Begin) <= Size - Bytes;
  };
  if (IsIn(State.Shared, State.DynamicSharedBytes
                             ? P.DynamicSharedOffset + State.DynamicSharedBytes
                             : P.StaticSharedBytes))
    return ptx::Space::Shared;
  if (IsIn(State.Local, Grid.ThreadCount * P.LocalBytes))
    return ptx::Space::Local;
  return IsIn(State.Parameters, P.ParameterBytes) ? ptx::Space::Parameter
                                                  : ptx::Space::Global;
}

void BlockRunner::testSpace(Lanes &L) const {
  L.forEachActive([&](unsigned I) {
    const ptx::Space Where = classify(L.Values[0][I], 1);
    const bool IsConstant =
        Where == ptx::Space::Global &&
        Grid.Source.getModule().isInConstantBank(L.Values[0][I]);
    L.Values[0][I] =
        (IsConstant ? ptx::Space::Constant : Where) == ptx::Space(L.Option);
  });
}

bool BlockRunner::checkAccess(const WarpState &W, unsigned Lane,
                              uint64_t Address, uint64_t Bytes,
                              uint64_t Alignment, ptx::Space Wanted) {
  const uint64_t LocalBytes = Grid.Source.getProgram().LocalBytes;
  const ptx::Space Found = classify(Address, Bytes);
  // A function's parameters are local memory here, and constants are global.
  bool IsInside =
      Wanted == ptx::Space::Generic || Wanted == Found ||
      (Wanted == ptx::Space::Parameter && Found == ptx::Space::Local) ||
      (Wanted == ptx::Space::Constant && Found == ptx::Space::Global) ||
      (Wanted == ptx::Space::Local && Found == ptx::Space::Parameter);
  if (const Symbols &Module = Grid.Source.getModule();
      Found == ptx::Space::Global)
    IsInside &= Module.isInConstantBank(Address)
                    ? Module.isConstant(Address, Bytes)
                    : isGlobalRange(Address, Bytes);
  if (Found == ptx::Space::Local)
    IsInside &=
        (Address - reinterpret_cast<uintptr_t>(State.Local)) / LocalBytes ==
        W.Warp * Grid.Compiled.Form.Width + Lane;
  if (IsInside && Address % Alignment == 0)
    return true;
  const bool IsShared = Wanted == ptx::Space::Shared;
  fail(W, Lane,
       llvm::formatv("its access to {0} bytes at {1}address {2:x} is {3}",
                     Bytes, IsShared ? "shared " : "",
                     IsShared ? uint32_t(Address - reinterpret_cast<uintptr_t>(
                                                       State.Shared))
                              : Address,
                     IsInside ? "misaligned" : "out of bounds"));
  return false;
}

} // namespace streamexecutor::ptxcpu
