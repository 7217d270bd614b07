//===- ClusterChecker.cpp - Checking what one cluster does ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/ClusterChecker.h"

#include "llvm/ADT/Sequence.h"

namespace streamexecutor::ptxcpu {

bool ClusterChecker::addBlock(BlockState &Block) {
  Block.Checker = this;
  Block.Located = &Located;
  Blocks.emplace_back().Warps.resize(Block.WarpCount);
  Order.addBlock({Block.Live, Block.WarpCount});
  return Spaces.addBlock(Block);
}

void ClusterChecker::start(uint64_t Number) {
  Order.start(Number);
  Spaces.start();
  Races.start(Blocks.size(), Blocks[0].Warps.size());
  Signals.clear();
  for (CheckedBlock &B : Blocks) {
    B.Visits.clear();
    for (CheckedWarp &Warp : B.Warps) {
      Warp.Undefined.clear();
      Warp.AtBarrier = Warp.Synced = 0;
      Warp.Beyond = nullptr;
    }
  }
}

void ClusterChecker::passBarrier(unsigned Rank,
                                 llvm::ArrayRef<unsigned> Pauses) {
  Order.syncBlock(Rank);
  Spaces.noteBarrier(Rank, Launch.Plan.isQuietAfter(Pauses));
  for (CheckedWarp &Warp : Blocks[Rank].Warps)
    Warp.AtBarrier = 0;
}

void ClusterChecker::completeBarrier(unsigned Rank, unsigned Number,
                                     llvm::ArrayRef<uint32_t> Waiters,
                                     bool IsForAll) {
  Order.completeBarrier(Rank, Number, Waiters, IsForAll);
  Spaces.noteBarrier(Rank, /*IsQuiet=*/false);
  for (auto [Warp, Lanes] : llvm::zip(Blocks[Rank].Warps, Waiters))
    Warp.AtBarrier &= ~Lanes;
}

void ClusterChecker::reportMisuse(uint32_t Thread, llvm::StringRef Spelling,
                                  const Twine &What) {
  Launch.Found.report(
      Hazard::Sync, {Order.getCluster(), Thread}, Spelling, [&] {
        return ("runs " + Launch.Names.describe(Spelling) + ", but " + What)
            .str();
      });
}

bool ClusterChecker::runTracking(WarpState &W, unsigned Index,
                                 const Step *Steps) {
  const Block &B = Launch.Plan.getProgram().Blocks[Index];
  for (size_t At = W.Position; At < B.Instructions.size(); ++At) {
    if (const Step &S = Steps[At]; CheckPlan::getWatch(S))
      S.Code(W, S.Data);
    else if (S.Code)
      Values.compute(W, B.Instructions[At], S);
    if (W.Block->HasFailed)
      return false;
  }
  W.Position = 0;
  if (B.Successors.size() == 2)
    Values.useInBranch(W, B.Condition);
  return true;
}

/// Whether an undefined value in the operand only makes a result undefined.
static bool isData(const Watch &X, size_t Index) {
  const Instruction &I = *X.Watched;
  if (Index == 0 && !I.Meaning->is(Opcode::NoResult))
    return true;
  if (Index != 1 || I.Operands[1].IsAddress)
    return false;
  switch (X.Action) {
  case Watch::Store:
  case Watch::Shuffle:
    return true;
  case Watch::Matrix:
    return I.Meaning->is(Opcode::NoResult) ||
           I.Operands[1].Kind == Operand::Vector;
  case Watch::Collective:
    return I.Operands.size() > 2;
  default:
    return false;
  }
}

void ClusterChecker::useOperands(WarpState &W, const Watch &X) {
  for (size_t Index = 0; Index < X.Watched->Operands.size(); ++Index)
    if (!isData(X, Index))
      Values.useAsOperand(W, X.Watched->Operands[Index]);
}

bool ClusterChecker::run(WarpState &W, const Watch &X) {
  const Instruction &I = *X.Watched;
  Current = &X;
  W.Origin = I.Origin;
  if (LLVM_UNLIKELY(!W.Undefined->empty()))
    useOperands(W, X);

  if (X.Action <= Watch::Atomic) {
    if (X.Action != Watch::Load)
      checkSkipping(W, X);
    access(W, X);
  } else if (X.Action == Watch::Matrix) {
    Values.transfer(W, I, *X.Plain);
  } else if (X.Action == Watch::Shuffle || X.Action == Watch::Collective) {
    checkMembers(W, I);
    Order.shareAcquired({W, W.Mask | W.Guests});
    X.Action == Watch::Shuffle ? Values.shuffle(W, I, *X.Plain)
                               : Values.compute(W, I, *X.Plain);
  } else {
    X.Locate ? useBarriers(W, X) : synchronize(W, X);
    W.Undefined->define(I.Defs, W.Mask);
  }

  // The steps that come next know nothing of undefined values.
  if (LLVM_UNLIKELY(!W.Undefined->empty()))
    W.Position = X.NextPosition;
  return W.Undefined->empty() && !W.Block->HasFailed;
}

void ClusterChecker::synchronize(WarpState &W, const Watch &X) {
  const Instruction &I = *X.Watched;
  const LaneSet Lanes(W, W.Mask);
  switch (X.Action) {
  case Watch::Allocate:
    return allocate(W, I);
  case Watch::Free:
    return free(W, I);
  case Watch::Fence:
    Order.fence(Lanes, X.Reach, X.Acquires, X.Releases);
    break;
  case Watch::FenceProxies:
    Order.fenceProxies();
    break;
  case Watch::SyncWarp:
    syncWarp(W, I);
    break;
  case Watch::BlockBarrier:
    checkAlignment(W, I);
    break;
  case Watch::ArriveAtCluster:
    Order.arriveAtCluster(Lanes, X.Releases);
    break;
  case Watch::Commit:
    Order.commit(Lanes, X.By);
    break;
  case Watch::WaitForAllGroups:
    Order.commit(Lanes, X.By);
    [[fallthrough]];
  case Watch::WaitForGroups:
    Order.waitForGroups(Lanes, X.By,
                        I.Operands.empty() ? 0 : I.Operands[0].Bits);
    break;
  case Watch::WaitForPredecessor:
    if (Launch.Request.Predecessor)
      Order.waitForPredecessor(Lanes);
    break;
  default:
    break;
  }
  if (X.Plain->Code)
    X.Plain->Code(W, X.Plain->Data);
  if (X.Action == Watch::WaitForCluster)
    Order.passCluster({W, W.test(Values.getRow(I.Defs[0])) & W.Mask});
}

void ClusterChecker::checkMembers(const WarpState &W, const Instruction &I) {
  if (!I.has(Mod::Sync))
    return;
  const Operand &Members = I.Operands.back();
  const uint32_t Missing = W.Block->Live[W.Warp] & ~(W.Mask | W.Guests);
  if (!Missing && Values.namesAll(W, Members))
    return;
  W.forEachActive([&](unsigned Lane) {
    const uint32_t Mask = Values.read(W, Members, Lane);
    auto Report = [&](const Twine &What) {
      reportMisuse(LaneSet(W, 0).First + Lane,
                   Launch.Plan.getProgram().Spellings[I.Origin],
                   "its mask 0x" + Twine::utohexstr(Mask) + What);
    };
    if (!(Mask >> Lane & 1))
      Report(" leaves it out");
    else if (Mask & Missing)
      Report(" names lane " + Twine(__builtin_ctz(Mask & Missing)) +
             ", which has not exited and never comes with that mask");
  });
}

void ClusterChecker::syncWarp(const WarpState &W, const Instruction &I) {
  checkMembers(W, I);
  uint32_t &Synced = getWarp(W).Synced;
  uint32_t Rest = W.Mask & ~Synced;
  Synced &= ~W.Mask;
  while (Rest) {
    const unsigned Lane = __builtin_ctz(Rest);
    const uint32_t Members =
        (Values.read(W, I.Operands.back(), Lane) & (W.Mask | W.Guests)) |
        1U << Lane;
    Order.syncWarp({W, Members});
    Synced |= Members & ~W.Mask;
    Rest &= ~Members;
  }
}

/// All threads of a warp must run the same aligned barrier.
void ClusterChecker::checkAlignment(const WarpState &W, const Instruction &I) {
  const llvm::StringRef Spelling = Launch.Plan.getProgram().Spellings[I.Origin];
  if (W.Mask == W.Block->Live[W.Warp] ||
      (Spelling.contains("barrier") && !I.has(Mod::Aligned)))
    return;
  CheckedWarp &Warp = getWarp(W);
  if (Warp.AtBarrier && Warp.Barrier.data() != Spelling.data())
    reportMisuse(LaneSet(W, 0).First + W.getFirstLane(), Spelling,
                 "lane " + Twine(__builtin_ctz(Warp.AtBarrier)) +
                     " of its warp waits at " +
                     Launch.Names.describe(Warp.Barrier));
  if (W.Mask >> Warp.Skipper & 1)
    Warp.Beyond = nullptr;
  Warp.Barrier = Spelling;
  Warp.AtBarrier |= W.Mask;
  if (!(W.Block->Live[W.Warp] & ~Warp.AtBarrier))
    Warp.AtBarrier = 0;
}

/// Threads may exit ahead of a barrier. They have skipped it if they first run
/// what the rest of their warp runs after it.
void ClusterChecker::checkSkipping(const WarpState &W, const Watch &Store) {
  CheckedWarp &Warp = getWarp(W);
  if (Warp.AtBarrier) {
    Warp.Beyond = &Store;
    Warp.Skipper = W.getFirstLane();
  } else if (Warp.Beyond == &Store &&
             !(W.Block->Live[W.Warp] >> Warp.Skipper & 1)) {
    reportMisuse(LaneSet(W, 0).First + W.getFirstLane(), Warp.Barrier,
                 "lane " + Twine(Warp.Skipper) +
                     " of its warp goes past it, to " +
                     Launch.Names.describe(Launch.Sites[Store.Write].Spelling));
  }
}

void ClusterChecker::checkPeer(const WarpState &W, unsigned Rank) {
  const uint32_t Own = W.Block->ClusterRank,
                 Thread = LaneSet(W, 0).First + W.getFirstLane();
  // A flag in global memory could tell it too.
  if (!Order.getClusterPass(Own) && !Launch.Plan.polls())
    reportMisuse(Thread, Launch.Plan.getProgram().Spellings[W.Origin],
                 "the block of rank " + Twine(Rank) +
                     " may not have started, since no barrier of the cluster "
                     "comes first");
  if (Current->Action <= Watch::Atomic && !Current->LocateBarrier)
    Blocks[Rank].Visits[Own] = {
        Order.getNow(), Current->getSite() << PastAccess::SiteShift | Thread};
}

void ClusterChecker::noteExit(unsigned Rank) {
  const uint32_t First = Rank * MaxThreadsPerBlock,
                 Count = Blocks[Rank].Warps.size() * WarpSize;
  for (unsigned Peer = 0; Peer < Blocks.size(); ++Peer) {
    const PastAccess Visit = Blocks[Rank].Visits.lookup(Peer);
    if (!Visit.When || Visit.When < Order.getClusterPass(Rank))
      continue;
    const AccessSite &Site = Launch.Sites[Visit.getSite()];
    // What is strong may be a flag that the block waits for.
    if (!Site.isStrong() &&
        llvm::none_of(llvm::seq(First, First + Count), [&](uint32_t Thread) {
          return Order.isAfter(Visit, Site, Thread);
        }))
      reportMisuse(
          Visit.getThread(), Site.Spelling,
          "the block of rank " + Twine(Rank) +
              " may have exited, since it does not wait for the access");
  }
}

void ClusterChecker::allocate(WarpState &W, const Instruction &I) {
  W.forEachActive([&](unsigned Lane) {
    const uint64_t Bytes = Values.read(W, I.Operands.back(), Lane);
    const auto Address = reinterpret_cast<uintptr_t>(
        Launch.Request.Memory.allocate(Bytes, HeapBlock::FromKernel));
    if (Address)
      Launch.Leaks.noteMalloc(Address, Bytes,
                              {Order.getCluster(), LaneSet(W, 0).First + Lane},
                              Launch.Plan.getProgram().Spellings[I.Origin]);
    W.set(Values.getRow(I.Defs[0]), Lane, Address);
  });
}

void ClusterChecker::free(WarpState &W, const Instruction &I) {
  Heap &Memory = Launch.Request.Memory;
  W.forEachActive([&](unsigned Lane) {
    const uint64_t Address = Values.read(W, I.Operands[0], Lane);
    if (!Address)
      return;
    const std::shared_ptr<HeapBlock> Block = Memory.find(Address);
    const bool IsFromMalloc = Block && Block->getBegin() == Address &&
                              Block->getKind() == HeapBlock::FromKernel;
    if (IsFromMalloc && Memory.free(reinterpret_cast<void *>(Address)))
      return Launch.Leaks.noteFree(Address);
    const llvm::StringRef Spelling =
        Launch.Plan.getProgram().Spellings[I.Origin];
    Launch.Found.report(
        Hazard::Freed, {Order.getCluster(), LaneSet(W, 0).First + Lane},
        Spelling, [&] {
          return (IsFromMalloc ? "frees " + Memory.describe(*Block) + " again"
                               : "frees an address that malloc did not give") +
                 ", with " + Launch.Names.describe(Spelling);
        });
  });
}

} // namespace streamexecutor::ptxcpu
