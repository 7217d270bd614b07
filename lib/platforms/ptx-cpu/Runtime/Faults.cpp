//===- Faults.cpp - Finding and reporting a thread's fault ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/CodeGen/Callouts.h"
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

unsigned BlockRunner::getThread(const WarpState &W, unsigned Lane) const {
  return W.Warp * Grid.Compiled.Form.Width + Lane;
}

void BlockRunner::fail(const WarpState &W, unsigned Lane, const Twine &What) {
  fail(Grid.Source.getProgram().Spellings[W.Origin], getThread(W, Lane), What);
}

void BlockRunner::failAtBarrier(llvm::StringRef Text, unsigned Thread,
                                const Twine &What) {
  if (Checker && !State.HasFailed)
    Checker->reportMisuse(State.ClusterRank * MaxThreadsPerBlock + Thread, Text,
                          What);
  fail(Text, Thread, What);
}

void BlockRunner::failAtBarrier(const WarpState &W, unsigned Lane,
                                const Twine &What) {
  failAtBarrier(Grid.Source.getProgram().Spellings[W.Origin],
                getThread(W, Lane), What);
}

bool BlockRunner::reportDeadlock(Pause Why, llvm::StringRef Prefix,
                                 llvm::StringRef Barrier) {
  for (size_t At = State.WarpCount; At < Waiting.size(); ++At) {
    const auto [Index, Reason] = Pauses[At / State.WarpCount - 1];
    const llvm::StringRef Text = Grid.Source.getProgram().Blocks[Index].Text;
    if (!Waiting[At] || Reason != Why ||
        Text.take_front(Prefix.size()) != Prefix)
      continue;
    failAtBarrier(Text,
                  At % State.WarpCount * WarpSize + __builtin_ctz(Waiting[At]),
                  "it waits at " + Barrier + " that can never complete");
    return true;
  }
  return false;
}

std::optional<unsigned> BlockRunner::findOwner(uint64_t Address,
                                               uint64_t Bytes) const {
  const Program &P = Grid.Source.getProgram();
  const uint64_t InWindow = Address - reinterpret_cast<uintptr_t>(State.Shared),
                 Rank = InWindow >> SharedOffsetBits,
                 Size = P.getSharedBytes(State.DynamicSharedBytes);
  if (Bytes > Size || (InWindow & SharedOffsetMask) > Size - Bytes)
    return std::nullopt;
  if (!P.KnowsOfClusters)
    return Rank ? std::nullopt : std::optional(State.ClusterRank);
  return Rank < Cluster.countBlocks() ? std::optional<unsigned>(Rank)
                                      : std::nullopt;
}

/// Global stands for all that is none of the cluster's own memory.
ptx::Space BlockRunner::classify(uint64_t Address, uint64_t Bytes) const {
  const Program &P = Grid.Source.getProgram();
  auto IsIn = [&](const char *Begin, uint64_t Size) {
    return Bytes <= Size &&
           Address - reinterpret_cast<uintptr_t>(Begin) <= Size - Bytes;
  };
  if (findOwner(Address, Bytes))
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
    const bool IsInReach = Where != ptx::Space::Shared ||
                           (L.Option & WholeCluster) ||
                           findOwner(L.Values[0][I], 1) == State.ClusterRank;
    L.Values[0][I] = IsInReach && (IsConstant ? ptx::Space::Constant : Where) ==
                                      ptx::Space(L.Option & ~WholeCluster);
  });
}

AccessVerdict BlockRunner::inspect(const WarpState &W, unsigned Lane,
                                   const AccessRequest &Request) const {
  const auto [Address, Bytes, Alignment, Wanted, MayBeInPeer] = Request;
  const uint64_t LocalBytes = Grid.Source.getProgram().LocalBytes;
  ptx::Space Found = classify(Address, Bytes);
  // A function's parameters are local memory here, and constants are global.
  bool IsInside =
      Wanted == ptx::Space::Generic || Wanted == Found ||
      (Wanted == ptx::Space::Parameter && Found == ptx::Space::Local) ||
      (Wanted == ptx::Space::Constant && Found == ptx::Space::Global) ||
      (Wanted == ptx::Space::Local && Found == ptx::Space::Parameter);
  if (const Symbols &Module = Grid.Source.getModule();
      Found == ptx::Space::Global && Module.isInConstantBank(Address)) {
    Found = ptx::Space::Constant;
    IsInside &= Module.isConstant(Address, Bytes);
  }
  if (Found == ptx::Space::Local)
    IsInside &=
        (Address - reinterpret_cast<uintptr_t>(State.Local)) / LocalBytes ==
        getThread(W, Lane);

  const char *Flaw = !IsInside             ? "out of bounds"
                     : Address % Alignment ? "misaligned"
                                           : nullptr;
  const unsigned Owner = findOwner(Address, Bytes).value_or(State.ClusterRank);
  if (!Flaw && Owner != State.ClusterRank)
    Flaw = !MayBeInPeer && Wanted != ptx::Space::Generic
               ? "in another block, which needs .shared::cluster"
           : Cluster.hasExited(Owner) ? "in a block that has exited"
                                      : nullptr;
  return {Found, Owner, Flaw};
}

bool BlockRunner::checkAccess(const WarpState &W, unsigned Lane,
                              const AccessRequest &Wanted) {
  if (Checker)
    return Checker->admit(W, Lane, Wanted);
  AccessVerdict Verdict = inspect(W, Lane, Wanted);
  if (Verdict.Found == ptx::Space::Global &&
      !isGlobalRange(Wanted.Address, Wanted.Bytes))
    Verdict.Flaw = "out of bounds";
  if (!Verdict.Flaw)
    return true;

  const bool IsShared = Wanted.Where == ptx::Space::Shared;
  fail(W, Lane,
       llvm::formatv("its access to {0} bytes at {1}address {2:x} is {3}",
                     Wanted.Bytes, IsShared ? "shared " : "",
                     IsShared
                         ? uint32_t(Wanted.Address -
                                    reinterpret_cast<uintptr_t>(State.Shared))
                         : Wanted.Address,
                     Verdict.Flaw));
  return false;
}

} // namespace streamexecutor::ptxcpu
