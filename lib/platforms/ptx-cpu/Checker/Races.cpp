//===- Races.cpp - Accesses that nothing orders ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Races.h"

#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::ptxcpu {

/// The kinds of access that \p Site may race with, as bits.
static unsigned getRivals(const AccessSite &Site, bool CountsStrongPairs) {
  constexpr unsigned Weak = 1 << WeakRead | 1 << WeakWrite, All = UINT_MAX;
  return (Site.isWrite() ? All : WriteKinds) &
         (Site.isStrong() && !CountsStrongPairs ? Weak : All);
}

void RaceFinder::check(const Accesses &A, llvm::ArrayRef<AccessRun> Runs) {
  if (Launch.Ticks.isExhausted())
    return Launch.abandon();
  const AccessSite &Site = Launch.Sites[A.Site];
  const bool IsShared = A.Place.isShared();
  const uint32_t Maker = Site.By == Agent::Delivery
                             ? A.Delivery - Runs[0].FirstLane
                             : A.Warp.First;
  auto Judge = [&](PastAccess Past, unsigned Lane, uint64_t Address,
                   unsigned Bytes) { judge(A, Past, Lane, Address, Bytes); };
  auto Save = [&](uint64_t Address, uint32_t Bytes) {
    Launch.Guess->save(A.Place.Within->Backing.get(), Address, Bytes);
  };
  History::Visitor V = {
      Order.getViewpoint(A.Warp, IsShared),
      A.Warp.First,
      (A.Site << PastAccess::SiteShift |
       (Site.By == Agent::Thread ? 0 : PastAccess::AgentBit)) +
          Maker,
      Site.Kind,
      getRivals(Site, Launch.Names.getTable().HasNarrowScopes),
      Site.IsNonCoherent                 ? WriteKinds
      : Site.NeedsProxyFence && IsShared ? 1U << WeakWrite
                                         : 0,
      A.IsRecorded,
      Judge};
  if (Launch.Guess && !IsShared && Site.isWrite())
    V.NoteFirst = Save;
  History &Known = IsShared ? Launch.SharedAccesses : Launch.GlobalAccesses;
  for (const AccessRun &Run : Runs)
    Known.visit(V, Run);
  if (Known.isFull() || Known.isCrowded())
    Launch.abandon();

  if (Launch.Request.Predecessor && !IsShared)
    for (const AccessRun &Run : Runs)
      checkPredecessor(A, Run, getRivals(Site, /*CountsStrongPairs=*/false));
}

void RaceFinder::checkPredecessor(const Accesses &A, AccessRun Run,
                                  unsigned Rivals) {
  auto IsEarly = [&](unsigned Lane) {
    return !Order.isAfterPredecessor(A.Warp.First + Lane);
  };
  if (!Order.lanesDiffer(A.Warp) && !IsEarly(Run.FirstLane))
    return;
  const LaunchRecord &Before = *Launch.Request.Predecessor;
  Before.list(
      Run, Rivals,
      [&](PastAccess Past, unsigned Lane, uint64_t Address, unsigned) {
        if (IsEarly(Lane))
          report(Hazard::EarlyAccess, A, Lane, Address, Before, Past,
                 "That kernel may still be running, since this one has not "
                 "yet passed its griddepcontrol.wait");
      });
}

bool RaceFinder::areBothStrong(const Accesses &A, unsigned Lane,
                               const AccessSite &Earlier,
                               GridThread Maker) const {
  const AccessSite &Site = Launch.Sites[A.Site];
  if (!Site.isStrong() || !Earlier.isStrong())
    return false;
  const uint32_t Distance = Maker.Thread ^ (A.Warp.First + Lane);
  if (A.Place.isShared() && Distance < WarpSize && Site.CountsOnLockstep &&
      Earlier.CountsOnLockstep && !Launch.Plan.hasFences())
    return false;
  const Scope Needed = Maker.Cluster != Order.getCluster() ? DeviceScope
                       : Distance >= MaxThreadsPerBlock    ? ClusterScope
                                                           : BlockScope;
  return std::min(Site.Reach, Earlier.Reach) >= Needed;
}

/// What would have ordered an access of \p Earlier before one of \p Later.
static llvm::StringRef advise(const AccessSite &Earlier,
                              const AccessSite &Later, bool IsInCluster,
                              uint32_t Distance) {
  switch (Earlier.By) {
  case Agent::Copy:
    return "That copy may be under way until its thread has passed "
           "cp.async.wait_group, and others have then met it at a barrier";
  case Agent::BulkRead:
  case Agent::BulkWrite:
    return "That copy may be under way until its thread has passed "
           "cp.async.bulk.wait_group, and others have then met it at a barrier";
  case Agent::Product:
    return "That product may be under way until its warpgroup has passed "
           "wgmma.wait_group";
  case Agent::Delivery:
    return "That operation may be under way until a wait has seen the end of "
           "its mbarrier's phase";
  case Agent::Thread:
    break;
  }
  if (Earlier.isStrong() && Later.isStrong() && Distance >= WarpSize)
    return "Both are atomic, but their scopes do not take in both threads";
  if (!IsInCluster)
    return "Nothing orders the two blocks: that takes a release and an acquire "
           "of the device's scope, or another launch";
  return Distance >= MaxThreadsPerBlock
             ? "Nothing orders the two blocks, as the cluster's barrier would"
         : Distance >= WarpSize
             ? "Nothing orders the two warps, as a barrier would"
             : "Nothing orders the two lanes, as bar.warp.sync would";
}

void RaceFinder::judge(const Accesses &A, PastAccess Past, unsigned Lane,
                       uint64_t Address, unsigned Bytes) {
  // Even if this is harmless, which cluster comes first may matter.
  if (Launch.Guess && Order.isOutsideLifetime(Past))
    return Launch.abandon();
  const AccessSite &Site = Launch.Sites[A.Site],
                   &Earlier = Launch.Sites[Past.getSite()];
  const uint32_t Thread = A.Warp.First + Lane;
  if (Order.isAfter(Past, Earlier, Thread)) {
    if (Site.IsNonCoherent)
      report(Hazard::Race, A, Lane, Address, Launch.Record, Past,
             "A non-coherent load may miss any write of its own kernel");
    if (Site.NeedsProxyFence && A.Place.isShared() &&
        Earlier.By == Agent::Thread && Order.lacksProxyFence(Past))
      report(Hazard::Race, A, Lane, Address, Launch.Record, Past,
             "An asynchronous operation sees an ordinary store only after a "
             "fence.proxy.async");
    return;
  }
  const GridThread Maker = Launch.Ticks.getThread(Past, Earlier);
  // Compilers let all threads that have a value store it.
  if (areBothStrong(A, Lane, Earlier, Maker) ||
      (&Site == &Earlier &&
       (!A.KeepsValue || A.KeepsValue(Lane, Address, Bytes))))
    return;
  const bool IsInCluster = Maker.Cluster == Order.getCluster();
  const llvm::StringRef Advice =
      advise(Earlier, Site, IsInCluster,
             IsInCluster ? Maker.Thread ^ Thread : UINT32_MAX);
  const PastAccess Now = {Order.getNow(),
                          A.Site << PastAccess::SiteShift | Thread},
                   Read = Site.isWrite() ? Past : Now,
                   Write = Site.isWrite() ? Now : Past;
  if (IsInCluster && A.Place.isGlobal() &&
      !Launch.Uses.find(Read.getSite()).Blocks.empty())
    Held.insert(
        {{Read.Who, Write.getSite()},
         {A.Warp, A.Site, Lane, *A.Place.Within, Address, Past, Advice}});
  else
    report(Hazard::Race, A, Lane, Address, Launch.Record, Past, Advice);
}

void RaceFinder::start(size_t BlockCount, size_t WarpCount) {
  WarpsPerBlock = WarpCount;
  ProgramBlocks = Launch.Plan.getProgram().Blocks.size();
  Visitors.assign(BlockCount * WarpCount * ProgramBlocks, 0);
}

bool RaceFinder::mayBeUsed(PastAccess Load, bool IsWriteLaterInWarp) {
  const LoadUses::Ends &Ends = Launch.Uses.find(Load.getSite());
  const uint32_t Thread = Load.getThread();
  // A value that reaches a write of its own warp by a shuffle was read first.
  const LaneSet Users(Thread & ~(WarpSize - 1),
                      Ends.CrossesLanes && !IsWriteLaterInWarp
                          ? UINT32_MAX
                          : 1U << Thread % WarpSize);
  return llvm::any_of(Ends.Blocks, [&](unsigned Index) {
    return getVisitors(Users, Index) & Users.Mask;
  });
}

void RaceFinder::finish() {
  for (const auto &[Key, Race] : Held) {
    const bool IsWriteLaterInWarp =
        Launch.Sites[Race.Site].isWrite() &&
        (Race.Past.getThread() ^ Race.Warp.First) < WarpSize;
    const MemoryPlace Place = {ptx::Space::Global, 0, &Race.Within};
    if (mayBeUsed({Order.getNow(), Key.first}, IsWriteLaterInWarp))
      report(Hazard::Race, {Race.Warp, Race.Site, Place}, Race.Lane,
             Race.Address, Launch.Record, Race.Past, Race.Advice);
  }
  Held.clear();
}

void RaceFinder::report(Hazard Kind, const Accesses &A, unsigned Lane,
                        uint64_t Address, const LaunchRecord &Of,
                        PastAccess Past, llvm::StringRef Advice) {
  const LaunchNames &Theirs = *Of.Names;
  const AccessSite &Site = Launch.Sites[A.Site],
                   &Earlier = Theirs.getTable().Sites[Past.getSite()];
  auto Describe = [&] {
    return llvm::formatv("{0} {1} with {2}, and {3}{4} {5} there with {6}. {7}",
                         Site.isWrite() ? "writes" : "reads",
                         Spaces.describe(A.Place, Address),
                         Launch.Names.describe(Site.Spelling),
                         Theirs.describe(Of.getThread(Past, Earlier)),
                         &Of == &Launch.Record
                             ? ""
                             : " of kernel '" + Theirs.getTable().KernelName +
                                   "'",
                         Earlier.isWrite() ? "writes" : "reads",
                         Theirs.describe(Earlier.Spelling), Advice)
        .str();
  };
  Launch.Found.report(Kind, {Order.getCluster(), A.Warp.First + Lane},
                      Site.Spelling, Describe, {&Theirs, Earlier.Spelling});
}

} // namespace streamexecutor::ptxcpu
