//===- AsyncCopy.cpp - cp.async -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A copy is finished at once, so there is nothing to commit or to wait for.
///
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "platforms/ptx-cpu/CodeGen/Native.h"
#include "platforms/ptx-cpu/Instructions/Families.h"

#include <cstring>

namespace streamexecutor::ptxcpu {

namespace {

/// How far \p Address is from where this warp last ran this instruction, if it
/// moved as far the time before. A tile's many short rows defeat the
/// processor's own prefetching, and a loop's next tile most likely lies as far
/// again.
uint64_t predictStep(const WarpState &W, uint64_t Address) {
  struct History {
    uint64_t Address, Step;
  };
  History &Own =
      *W.write<History>({nullptr, RowLayout::getHistoryOffset(W.Origin)});
  const uint64_t Step = Address - std::exchange(Own.Address, Address);
  return std::exchange(Own.Step, Step) == Step ? Step : 0;
}

template <unsigned Bytes> struct AsyncCopy {
  void operator()(WarpState &W) const {
    if (IsPlain && W.Mask == UINT32_MAX) {
      if (allRead(W, Bytes))
        return copyWhole(W);
      if (allRead(W, 0))
        return fillWithZeros(W);
    }
    W.forEachActive([&](unsigned Lane) {
      const uint64_t Given = W.get(Limit, Lane),
                     Read = Limit.Bits == 1 ? (Given ? 0 : Bytes)
                                            : std::min<uint64_t>(Given, Bytes);
      char *Target = W.locate(To, Lane, Bytes, Bytes);
      const char *Source = Read ? W.locate(From, Lane, Read, Bytes) : nullptr;
      if (W.Block->HasFailed)
        return;
      if (Monitor *Checker = W.Block->Checker) {
        Checker->noteCopy(W, Lane, Target, Source, Read);
        Checker->noteCopy(W, Lane, Target + Read, nullptr, Bytes - Read);
      }
      if (Read)
        std::memcpy(Target, Source, Read);
      std::memset(Target + Read, 0, Bytes - Read);
    });
  }

  bool allRead(const WarpState &W, uint32_t Wanted) const {
    if (Limit.Bits == 1)
      return W.test(Limit) == (Wanted ? 0 : UINT32_MAX);
    uint32_t Differences = 0;
    for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
      Differences |= W.read<uint32_t>(Limit)[Lane] ^ Wanted;
    return !Differences;
  }

  void fillWithZeros(const WarpState &W) const {
    char *const Shared = W.Block->Shared + To.Offset;
    const int32_t *Targets = W.read<int32_t>(To.Base);
    for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
      std::memset(Shared + Targets[Lane], 0, Bytes);
  }

  void copyWhole(const WarpState &W) const {
    char *const Shared = W.Block->Shared + To.Offset;
    const uint64_t Offset = From.Offset;
    const int32_t *Targets = W.read<int32_t>(To.Base);
    const uint64_t *Sources = W.read<uint64_t>(From.Base);
#pragma GCC unroll 8
    for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
      std::memcpy(Shared + Targets[Lane],
                  reinterpret_cast<const char *>(Sources[Lane] + Offset),
                  Bytes);
    if (const uint64_t Step = predictStep(W, Sources[0]))
#pragma GCC unroll 8
      for (unsigned Lane = 0; Lane < WarpSize; Lane += 64 / Bytes)
        __builtin_prefetch(
            reinterpret_cast<const char *>(Sources[Lane] + Offset + Step), 0,
            2);
  }

  MemoryOperand To, From;
  /// How many bytes to read, or whether to read none.
  Row Limit;
  /// Whether the quick ways can do it.
  bool IsPlain;
};

void decodeAsyncCopy(NativeDecoder &D) {
  D.ignoreHints();
  const MemoryOperand To = D.address(D.operand(0), D.takeSpace()),
                      From = D.address(D.operand(1), D.takeSpace());
  if (To.Where != ptx::Space::Shared || From.Where != ptx::Space::Global)
    return D.fail("expected .shared.global");
  const uint64_t Bytes = D.immediate(2);
  const Operand &Given = D.operand(D.ignorePolicy() > 3 ? 3 : 2);
  const Row Limit = D.input(Given, Given.isPredicate() ? Pred : U32);
  const bool IsPlain = !D.IsChecked && !To.IsCluster && To.Base.Bits == 32 &&
                       From.Base.Bits == 64;
  if (Bytes == 16)
    return D.bind(AsyncCopy<16>{To, From, Limit, IsPlain});
  if (Bytes == 8)
    return D.bind(AsyncCopy<8>{To, From, Limit, IsPlain});
  if (Bytes == 4)
    return D.bind(AsyncCopy<4>{To, From, Limit, IsPlain});
  D.fail("expected a size of 4, 8 or 16");
}

} // namespace

llvm::ArrayRef<Opcode> getAsyncCopyOpcodes() {
  constexpr unsigned Inert = Opcode::NoResult | Opcode::Inert;
  static constexpr Opcode Table[] = {
      {"cp.async", "", Opcode::NoResult, decodeAsyncCopy},
      {"cp.async.commit_group", "", Inert, lowerNothing},
      {"cp.async.wait_group", "", Inert, lowerNothing},
      {"cp.async.wait_all", "", Inert, lowerNothing},
  };
  return Table;
}

} // namespace streamexecutor::ptxcpu
