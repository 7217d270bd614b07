//===- Plan.cpp - The instructions that the checker watches ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Plan.h"

#include "Support/Errors.h"
#include "platforms/ptx-cpu/CodeGen/Monitor.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"

#include <numeric>

namespace streamexecutor::ptxcpu {

CheckPlan::CheckPlan(const Program &P, const RowLayout &Rows,
                     const Liveness &Live,
                     std::shared_ptr<const Listing> Module,
                     llvm::StringRef KernelName, bool IsPlain)
    : P(P), Rows(Rows), Live(Live), IsPlain(IsPlain),
      Sites(new SiteTable{
          std::move(Module), llvm::demangle(KernelName.str()), {}}),
      IsPolling(P.Blocks.size()), SharedKinds(P.Blocks.size()) {
  // A loop's blocks lie between its header and its latch.
  for (unsigned Latch = 0; Latch < P.Blocks.size(); ++Latch)
    if (const Block &B = P.Blocks[Latch]; B.Stop != Pause::None &&
                                          B.Stop != Pause::Sleep &&
                                          B.Successors[0] <= Latch)
      for (unsigned Index = B.Successors[0]; Index < Latch; ++Index)
        if (llvm::any_of(P.Blocks[Index].Instructions, [](const auto &I) {
              return I.isStrong() || (I.Meaning->is(Opcode::Polls) &&
                                      !I.Meaning->is(Opcode::TestsPhase));
            }))
          IsPolling.set(Index);
}

static std::optional<Watch::ActionTy> findAction(const Instruction &I) {
  using Result = std::optional<Watch::ActionTy>;
  const llvm::StringRef Name = I.Meaning->Name;
  if (Name == "fence" || Name == "membar")
    return !I.has(Mod::Proxy) ? Result(Watch::Fence)
           : I.has(Mod::Async) || I.has(Mod::AsyncGeneric)
               ? Result(Watch::FenceProxies)
               : std::nullopt;
  if (Name == "griddepcontrol")
    return I.has(Mod::Wait) ? Result(Watch::WaitForPredecessor) : std::nullopt;
  if (I.Meaning->is(Opcode::Loads))
    return Watch::Load;

  const Result Named =
      llvm::StringSwitch<Result>(Name)
          .Case("st", Watch::Store)
          .Case("st.async", Watch::Store)
          .Case("atom", Watch::Atomic)
          .Case("red", Watch::Atomic)
          .Case("red.async", Watch::Atomic)
          .EndsWith("commit_group", Watch::Commit)
          .EndsWith("wait_group", Watch::WaitForGroups)
          .EndsWith("wait_all", Watch::WaitForAllGroups)
          .Case("cp.async.mbarrier.arrive", Watch::ArriveAfterCopies)
          .Case("mbarrier.init", Watch::InitializeBarrier)
          .StartsWith("mbarrier.arrive", Watch::Arrive)
          .EndsWith("_tx", Watch::UseBarrier)
          .EndsWith("_wait", Watch::TestPhase)
          .Case("ldmatrix", Watch::Matrix)
          .Case("stmatrix", Watch::Matrix)
          .Case("wmma.load", Watch::Matrix)
          .Case("wmma.store", Watch::Matrix)
          .Case("wgmma.mma_async", Watch::Matrix)
          .Case("%syncwarp", Watch::SyncWarp)
          .Case("shfl", Watch::Shuffle)
          .Case("%arrive", Watch::BlockBarrier)
          .Case("barrier.cluster.arrive", Watch::ArriveAtCluster)
          .Case("barrier.cluster.wait", Watch::WaitForCluster)
          .Case("%malloc", Watch::Allocate)
          .Case("%free", Watch::Free)
          .Default(std::nullopt);
  if (Named)
    return Named;
  if (I.Meaning->Decode &&
      llvm::any_of(I.Operands, std::mem_fn(&Operand::IsAddress)))
    return Watch::Transfer;
  if (I.Meaning->is(Opcode::Collective) && !I.Meaning->is(Opcode::Aligned) &&
      I.has(Mod::Sync))
    return Watch::Collective;
  return std::nullopt;
}

/// Whether \p I leaves a trace that no access shows.
static bool hasHiddenEffect(const Instruction &I) {
  return llvm::StringSwitch<bool>(I.Meaning->Name)
      .Case("%vprintf", true)
      .Case("%__assertfail", true)
      .Case("%malloc", true)
      .Case("%free", true)
      .StartsWith("tensormap", true)
      .Default(false);
}

static uint32_t getAccessBytes(const Instruction &I) {
  return I.Types[0].getBytes() * (I.has(Mod::V8)   ? 8
                                  : I.has(Mod::V4) ? 4
                                  : I.has(Mod::V2) ? 2
                                                   : 1);
}

/// Whether \p I reads a kernel's parameter by its name, which is always right.
static bool readsParameter(const Program &P, const Instruction &I) {
  if (!I.Meaning->is(Opcode::Loads) || I.Operands.size() < 2)
    return false;
  const Operand &Address = I.Operands[1];
  return Address.Kind == Operand::Special &&
         Address.Home == ptx::Space::Parameter &&
         Address.Bits < P.ParameterBytes &&
         getAccessBytes(I) <= P.ParameterBytes - Address.Bits;
}

/// The instruction's modifiers that name state spaces.
static llvm::SmallVector<Mod, 2> getSpaces(const Instruction &I) {
  llvm::SmallVector<Mod, 2> Spaces;
  llvm::copy_if(I.Modifiers, std::back_inserter(Spaces),
                [](Mod M) { return getSpace(M) != ptx::Space::Generic; });
  return Spaces;
}

/// An instruction with too few operands is refused as it is decoded.
static Operand getOperand(const Instruction &I, size_t Index) {
  return Index < I.Operands.size() ? I.Operands[Index]
                                   : Operand::makeInteger(0);
}

static unsigned getPointer(const Operand &Address) {
  return Address.Kind == Operand::Register ? Address.Index
                                           : PointerBounds::NoRegister;
}

static const Step *compileLocate(const Instruction &I, const Operand &Address,
                                 uint32_t Bytes, CheckPlan::Compiler Compile) {
  Instruction Locate;
  Locate.Meaning = takeOpcode("%locate", Locate);
  Locate.Origin = I.Origin;
  llvm::append_range(Locate.Modifiers, getSpaces(I));
  Locate.Operands = {Address, Operand::makeInteger(Bytes)};
  Locate.findRegisters();
  return Compile(Locate);
}

static void setAddress(Watch &X, size_t Index, uint32_t Bytes,
                       CheckPlan::Compiler Compile) {
  const Operand Address = getOperand(*X.Watched, Index);
  const llvm::SmallVector<Mod, 2> Spaces = getSpaces(*X.Watched);
  X.Locate = compileLocate(*X.Watched, Address, X.Bytes = Bytes, Compile);
  X.Where = Spaces.empty() ? Address.Home : getSpace(Spaces[0]);
  X.IsCluster = X.Watched->has(Mod::SharedCluster);
  X.Pointer = getPointer(Address);
}

uint32_t CheckPlan::addSite(const Watch &X, AccessKind Kind, Agent By) {
  Sites->Sites.push_back({P.Spellings[X.Watched->Origin], Kind, By, X.Reach});
  // Other streams and the host may see a strong access while the kernel runs.
  CanBeUndone &=
      !Sites->Sites.back().isStrong() || X.Where == ptx::Space::Shared;
  return Sites->Sites.size() - 1;
}

void CheckPlan::planAccess(Watch &X, bool IsInPollingLoop, Compiler Compile) {
  const Instruction &I = *X.Watched;
  setAddress(X, !I.Meaning->is(Opcode::NoResult), getAccessBytes(I), Compile);
  const bool IsStrong = X.Action == Watch::Atomic || I.isStrong();
  if (I.has(Mod::CompleteBytes)) {
    X.LocateBarrier = compileLocate(I, getOperand(I, 2), 8, Compile);
    X.BarrierUse = addSite(X, WeakRead);
  }
  if (X.Action == Watch::Load)
    X.Read = addSite(X, IsStrong ? StrongRead : WeakRead);
  else
    X.Write = addSite(X, IsStrong ? StrongWrite : WeakWrite,
                      X.LocateBarrier ? Agent::Delivery : Agent::Thread);
  X.MayWriteGlobal = X.Action != Watch::Load;

  AccessSite &Site = Sites->Sites.back();
  Site.IsNonCoherent = I.has(Mod::Nc);
  Site.CountsOnLockstep = I.has(Mod::Volatile) &&
                          X.Where != ptx::Space::Global &&
                          (X.Action == Watch::Store || !IsInPollingLoop);
  Sites->HasNarrowScopes |=
      IsStrong && (X.Reach != DeviceScope || Site.CountsOnLockstep);
  HasFences |= X.Acquires || X.Releases;
}

void CheckPlan::planNative(Watch &X) {
  const Instruction &I = *X.Watched;
  const llvm::StringRef Name = I.Meaning->Name;
  const llvm::SmallVector<Mod, 2> Spaces = getSpaces(I);
  const bool IsMatrix = X.Action == Watch::Matrix,
             IsProduct = I.Meaning->is(Opcode::Accumulates),
             IsStore = I.Meaning->is(Opcode::NoResult);
  X.MayWriteGlobal = IsStore && (Spaces.empty() || Spaces[0] == Mod::Global);
  if (!IsProduct && !Name.contains("tensor"))
    X.Pointer = getPointer(getOperand(I, !X.MayWriteGlobal));

  const bool Delivers = I.has(Mod::CompleteBytes),
             IsBulk = I.has(Mod::BulkGroup);
  auto GetAgent = [&](Agent InGroup) {
    return IsProduct  ? Agent::Product
           : IsMatrix ? Agent::Thread
           : Delivers ? Agent::Delivery
           : IsBulk   ? InGroup
                      : Agent::Copy;
  };
  if (Delivers)
    X.BarrierUse = addSite(X, WeakRead);
  if (!IsMatrix || !IsStore) {
    X.Read = addSite(X, WeakRead, GetAgent(Agent::BulkRead));
    Sites->Sites.back().IsCollective = IsMatrix;
    Sites->Sites.back().NeedsProxyFence = IsProduct || Delivers || IsBulk;
  }
  if (IsStore) {
    X.Write = addSite(X, Name.contains("reduce") ? StrongWrite : WeakWrite,
                      GetAgent(Agent::BulkWrite));
    Sites->Sites.back().IsCollective = IsMatrix;
  }
}

void CheckPlan::planBarrier(Watch &X, Compiler Compile) {
  setAddress(X, !X.Watched->Meaning->is(Opcode::NoResult), 8, Compile);
  if (X.Action == Watch::InitializeBarrier)
    X.Write = addSite(X, WeakWrite);
  else
    X.BarrierUse = addSite(X, WeakRead);
}

static bool runWatch(WarpState &W, const void *Data) {
  return W.Block->Checker->run(W, *static_cast<const Watch *>(Data));
}

const Watch *CheckPlan::getWatch(const Step &S) {
  return S.Code == runWatch ? static_cast<const Watch *>(S.Data) : nullptr;
}

std::optional<Step> CheckPlan::watch(unsigned BlockIndex, size_t Position,
                                     Compiler Compile) {
  const Instruction &I = P.Blocks[BlockIndex].Instructions[Position];
  const llvm::StringRef Name = I.Meaning->Name;
  const std::optional<Watch::ActionTy> Action = findAction(I);
  CanBeUndone &= !hasHiddenEffect(I);
  if (!Action || readsParameter(P, I))
    return std::nullopt;

  Watch &X = Watches.emplace_back(
      Watch{*Action, &I, uint32_t(Position + 1), Compile(I)});
  X.Reach = I.has(Mod::Cta)       ? BlockScope
            : I.has(Mod::Cluster) ? ClusterScope
                                  : DeviceScope;
  X.Acquires = I.has(Mod::Acquire) || I.has(Mod::AcqRel);
  X.Releases = I.has(Mod::Release) || I.has(Mod::AcqRel);
  // All else that has an order has it unless it says otherwise.
  if (X.Action > Watch::Atomic && !X.Acquires && !X.Releases)
    X.Acquires = X.Releases = !I.has(Mod::Relaxed);
  X.By = Name.contains("wgmma")   ? Agent::Product
         : !Name.contains("bulk") ? Agent::Copy
         : I.has(Mod::Read)       ? Agent::BulkRead
                                  : Agent::BulkWrite;

  if (X.Action <= Watch::Atomic)
    planAccess(X, IsPolling[BlockIndex], Compile);
  else if (X.Action <= Watch::Matrix)
    planNative(X);
  else if (X.Action <= Watch::TestPhase)
    planBarrier(X, Compile);
  HasFences |= X.Action == Watch::Fence;
  WaitsForPredecessor |= X.Action == Watch::WaitForPredecessor;
  if (X.Where == ptx::Space::Shared || X.Where == ptx::Space::Generic)
    for (const uint32_t Site : {X.Read, X.Write, X.BarrierUse})
      if (Site != Watch::NoSite)
        SharedKinds[BlockIndex] |= 1 << Sites->Sites[Site].Kind;
  return Step{runWatch, &X};
}

void CheckPlan::findQuietBlocks() {
  // With any of these, the graph does not show all that may happen between two
  // barriers.
  if (P.HasNamedBarriers || P.KnowsOfClusters || P.Entries.size() > 1 ||
      llvm::any_of(Sites->Sites, [](const AccessSite &Site) {
        return Site.By != Agent::Thread;
      })) {
    SharedKinds.assign(P.Blocks.size(), UINT8_MAX);
    return;
  }
  std::vector<llvm::SmallVector<unsigned, 2>> Sources(P.Blocks.size());
  for (unsigned Index = 0; Index < P.Blocks.size(); ++Index)
    for (const unsigned Successor : P.Blocks[Index].Successors)
      Sources[Successor].push_back(Index);
  std::vector<unsigned> Pending(P.Blocks.size());
  std::iota(Pending.begin(), Pending.end(), 0);
  while (!Pending.empty()) {
    const unsigned Index = Pending.back();
    Pending.pop_back();
    for (const unsigned Source : Sources[Index])
      if (P.Blocks[Index].Stop != Pause::Barrier &&
          (SharedKinds[Index] & ~SharedKinds[Source])) {
        SharedKinds[Source] |= SharedKinds[Index];
        Pending.push_back(Source);
      }
  }
}

bool CheckPlan::isQuietAfter(llvm::ArrayRef<unsigned> Pauses) const {
  constexpr unsigned Reads = 1 << WeakRead | 1 << StrongRead,
                     Strong = 1 << StrongRead | 1 << StrongWrite;
  unsigned Kinds = 0;
  for (const unsigned Index : Pauses)
    Kinds |= SharedKinds[Index];
  return !IsPlain && (!(Kinds & ~Reads) || (!(Kinds & ~Strong) && !HasFences &&
                                            !Sites->HasNarrowScopes));
}

Error CheckPlan::finish() {
  if (Sites->Sites.size() > PastAccess::MaxSites)
    return unsupported("'{0}' has {1} accesses to memory, and SE_CHECK can "
                       "follow only {2}",
                       Sites->KernelName, Sites->Sites.size(),
                       PastAccess::MaxSites);
  findQuietBlocks();
  Pointers = std::make_unique<Provenance>(P);
  return Error::success();
}

} // namespace streamexecutor::ptxcpu
