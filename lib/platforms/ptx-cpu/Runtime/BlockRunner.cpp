//===- BlockRunner.cpp - Running one block at a time ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/BlockRunner.h"
#include "CPU/Grid.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <pthread.h>

namespace streamexecutor::ptxcpu {

static size_t getLocalBytes(const GridState &Grid) {
  return llvm::alignTo(Grid.Source.getProgram().LocalBytes *
                           Grid.Common.WarpCount * Grid.Compiled.Form.Width,
                       1024);
}

size_t BlockRunner::getSharedBytes(const GridState &Grid) {
  return llvm::alignTo(Grid.Source.getProgram().DynamicSharedOffset +
                           Grid.Common.DynamicSharedBytes + 1,
                       1024);
}

size_t BlockRunner::getPrivateBytes(const GridState &Grid) {
  return getLocalBytes(Grid) +
         llvm::alignTo(Grid.Common.WarpCount *
                           Grid.Compiled.Layout.SavedBytesPerWarp,
                       1024);
}

BlockRunner::BlockRunner(const GridState &Grid, ClusterState &Cluster,
                         char *Shared, char *Private, uint32_t Worker)
    : Grid(Grid), Cluster(Cluster), Pauses(Grid.Compiled.Layout.Pauses),
      State(Grid.Common), Waiting((Pauses.size() + 1) * State.WarpCount),
      Ready(Waiting), HasWaiters(Pauses.size() + 1) {
  const unsigned Width = Grid.Compiled.Form.Width;
  for (unsigned First = 0; First < Grid.ThreadCount; First += Width)
    Initial.push_back(
        llvm::maxUIntN(std::min(Width, Grid.ThreadCount - First)));
  Live = Initial;
  const size_t Rank = Cluster.countBlocks();
  Cluster.addBlock(Live);
  cpu::setBlockIndex(PlaceInCluster, State.ClusterShape, Rank);
  State.ClusterRank = Rank;
  State.Worker = Worker;
  State.Shared = State.OwnShared = Shared;
  if (Grid.Source.getProgram().KnowsOfClusters)
    State.Shared -= Rank << SharedOffsetBits;
  State.Local = Private;
  State.Saved = Private + getLocalBytes(Grid);
  State.Live = Live.data();
  State.Waiting = Waiting.data();
  State.HasWaiters = HasWaiters.data();
  if (Grid.Compiled.CanSplit) {
    Meetings.resize(State.WarpCount);
    Admitted.resize(State.WarpCount);
    IsHeld.resize(State.WarpCount);
  }
  if (Grid.Source.getProgram().HasNamedBarriers)
    Named = std::make_unique<Barriers>(Live, nullptr);
  State.Admitted = Admitted.data();
  State.Runner = this;
  State.Factors = &Factors;
  State.IsChecked = Grid.Compiled.Form.IsChecked;
}

void BlockRunner::start(const uint32_t (&ClusterIndex)[3]) {
  for (int Axis = 0; Axis < 3; ++Axis)
    State.Index[Axis] =
        ClusterIndex[Axis] * State.ClusterShape[Axis] + PlaceInCluster[Axis];
  HasStarted = false;
  if (!Pauses.empty() || State.Steps)
    std::copy(Initial.begin(), Initial.end(), Live.begin());
  auto TellChecker = [this](unsigned Number, const WarpMasks &Waiters,
                            bool IsForAll) {
    Checker->completeBarrier(State.ClusterRank, Number, Waiters, IsForAll);
  };
  if (Named)
    *Named =
        Barriers(Live, Checker ? Barriers::Listener(TellChecker) : nullptr);
  if (State.Steps)
    Factors.clear();
}

void BlockRunner::runCode(uint32_t Point, const uint32_t *Masks) {
  if (!Grid.Compiled.Code(&State, Point, Masks))
    State.HasFailed = true;
}

template <typename F> void BlockRunner::forEachWaitingPoint(F Visit) const {
  const llvm::StringRef Flags = llvm::toStringRef(HasWaiters);
  for (size_t Point = Flags.find(1); Point != llvm::StringRef::npos;
       Point = Flags.find(1, Point + 1))
    Visit(Point, Pauses[Point - 1].second);
}

template <typename F> bool BlockRunner::resume(Pause Why, F Choose) {
  // All are chosen before any runs, since those that run come to wait anew.
  const size_t Warps = State.WarpCount;
  ReadyPoints.clear();
  forEachWaitingPoint([&](size_t Point, Pause Reason) {
    if (Reason != Why)
      return;
    uint32_t Chosen = 0, Left = 0;
    for (size_t Warp = 0, At = Point * Warps; Warp < Warps; ++Warp, ++At) {
      Chosen |= Ready[At] = Waiting[At] & Choose(Warp, Waiting[At]);
      Left |= Waiting[At] &= ~Ready[At];
    }
    HasWaiters[Point] = Left != 0;
    if (Chosen)
      ReadyPoints.push_back(Point);
  });
  for (const uint32_t Point : ReadyPoints)
    if (!State.HasFailed)
      runCode(Point, &Ready[Point * Warps]);
  return !ReadyPoints.empty();
}

void BlockRunner::offer(Lanes &L) {
  Meeting &M = Meetings[L.Caller.Warp];
  M.Waiters |= L.Caller.Mask;
  M.AtBarrier =
      L.Option ? M.AtBarrier | L.Caller.Mask : M.AtBarrier & ~L.Caller.Mask;
  L.forEachActive([&](unsigned I) {
    M.Members[I] = L.Values[0][I];
    M.Offered[I] = L.Values[1][I];
    M.Origins[I] = L.Caller.Origin;
  });
}

void BlockRunner::getOffers(Lanes &L) const {
  llvm::copy(Meetings[L.Caller.Warp].Shown, L.Values[0]);
}

uint32_t BlockRunner::Meeting::findComplete(const Program &P,
                                            uint32_t Live) const {
  uint32_t Complete = 0;
  for (uint32_t Rest = Waiters, Group = 0; Rest; Rest &= ~Group) {
    const unsigned First = __builtin_ctz(Rest);
    Group = 0;
    for (unsigned I = First; I < WarpSize; ++I)
      if ((Rest >> I & 1) && Members[I] == Members[First] &&
          P.Spellings[Origins[I]] == P.Spellings[Origins[First]])
        Group |= 1U << I;
    if (!(Members[First] & Live & ~Group))
      Complete |= Group;
  }
  return Complete;
}

void BlockRunner::checkIncomplete(size_t Warp, unsigned Lane) {
  if (const Meeting &M = Meetings[Warp]; M.AtBarrier >> Lane & 1)
    failAtBarrier(Grid.Source.getProgram().Spellings[M.Origins[Lane]],
                  Warp * WarpSize + Lane,
                  "it waits at a barrier that can never complete");
}

/// In a warp where no operation can ever have all its members, the lanes at the
/// earliest go on without them. The checked mode does not let them, if it is a
/// barrier.
bool BlockRunner::resumeConverging() {
  for (size_t Warp = 0; Warp < State.WarpCount; ++Warp) {
    Meeting &M = Meetings[Warp];
    Admitted[Warp] = M.findComplete(Grid.Source.getProgram(), Live[Warp]);
    IsHeld[Warp] = Admitted[Warp] != 0;
    if (Admitted[Warp])
      M.Shown = M.Offered;
  }
  // Members that poll may still come.
  forEachWaitingPoint([&](size_t Point, Pause Why) {
    if (Why != Pause::Barrier && Why != Pause::Converge)
      for (size_t Warp = 0; Warp < State.WarpCount; ++Warp)
        IsHeld[Warp] |= Waiting[Point * State.WarpCount + Warp] != 0;
  });
  return resume(Pause::Converge, [&](size_t Warp, uint32_t Lanes) {
    if (Lanes && std::exchange(IsHeld[Warp], true))
      Lanes &= Admitted[Warp];
    else if (Lanes && Grid.Compiled.Form.IsChecked)
      checkIncomplete(Warp, __builtin_ctz(Lanes));
    Meetings[Warp].Waiters &= ~Lanes;
    return Lanes;
  });
}

bool BlockRunner::resumeNamedBarriers() {
  const WarpMasks Released = Named->takeReleased();
  if (llvm::all_of(Released, [](uint32_t Lanes) { return !Lanes; }))
    return false;
  Factors.clear();
  return resume(Pause::Barrier,
                [&](size_t Warp, uint32_t) { return Released[Warp]; });
}

static constexpr auto AllLanes = [](size_t, uint32_t) { return UINT32_MAX; };

bool BlockRunner::resumeSleepers() {
  const uint64_t Changes = Cluster.countPhaseChanges();
  return std::exchange(PhaseChangesSeen, Changes) != Changes &&
         resume(Pause::Sleep, AllLanes);
}

/// This leaves room for one more routine's frame, and for the C library.
static uint64_t findStackLimit() {
  pthread_attr_t Attributes;
  if (pthread_getattr_np(pthread_self(), &Attributes))
    return 0;
  void *Bottom = nullptr;
  size_t Bytes = 0;
  pthread_attr_getstack(&Attributes, &Bottom, &Bytes);
  pthread_attr_destroy(&Attributes);
  return reinterpret_cast<uintptr_t>(Bottom) + Bytes / 8;
}

BlockRunner::Progress BlockRunner::run() {
  if (Grid.Source.getProgram().StackBytes) {
    static thread_local const uint64_t Limit = findStackLimit();
    State.StackLimit = Limit;
  }
  if (!std::exchange(HasStarted, true))
    runCode(0, Initial.data());
  if (Grid.Compiled.CanSplit)
    return schedule();
  // Threads that cannot split pause only at barriers.
  while (!State.HasFailed &&
         (Named ? resumeNamedBarriers() : passPlainBarriers()))
    ;
  if (Named && !State.HasFailed)
    reportDeadlock(Pause::Barrier, "", "a barrier");
  return Progress::Done;
}

void BlockRunner::notePlainBarrier() {
  llvm::SmallVector<unsigned, 4> Blocks;
  forEachWaitingPoint(
      [&](size_t Point, Pause) { Blocks.push_back(Pauses[Point - 1].first); });
  if (!Blocks.empty())
    Checker->passBarrier(State.ClusterRank, Blocks);
}

/// Where threads pause only for barrier 0 of the whole block, all go on at
/// once.
bool BlockRunner::passPlainBarriers() {
  if (Checker)
    notePlainBarrier();
  ReadyPoints.clear();
  for (size_t Point = 1; Point < HasWaiters.size(); ++Point)
    if (HasWaiters[Point]) {
      HasWaiters[Point] = false;
      ReadyPoints.push_back(Point);
    }
  // Between rounds, Ready is all zeros.
  Waiting.swap(Ready);
  State.Waiting = Waiting.data();
  for (const uint32_t Point : ReadyPoints) {
    uint32_t *Masks = &Ready[Point * State.WarpCount];
    if (!State.HasFailed)
      runCode(Point, Masks);
    std::fill_n(Masks, State.WarpCount, 0);
  }
  return !ReadyPoints.empty();
}

BlockRunner::Progress BlockRunner::schedule() {
  // Threads that keep meeting may be polling for ones that have yielded, or for
  // another block.
  constexpr unsigned MaxTurns = 256;
  for (unsigned Turn = 1; !State.HasFailed; ++Turn) {
    bool HasRun = resumeConverging();
    HasRun |= Named && resumeNamedBarriers();
    HasRun |= resumeSleepers();
    if (HasRun && Turn < MaxTurns)
      continue;

    bool Polls = HasRun, HasSleepers = false;
    forEachWaitingPoint([&](size_t, Pause Why) {
      Polls |= Why == Pause::Yield || Why == Pause::Retry;
      HasSleepers |= Why == Pause::Sleep;
    });
    if (Polls) {
      resume(Pause::Yield, AllLanes);
      resume(Pause::Retry, AllLanes);
      return State.HasFailed ? Progress::Done : Progress::Polling;
    }
    if (HasSleepers)
      return Progress::Asleep;
    if (Named) {
      reportDeadlock(Pause::Barrier, "", "a barrier");
      break;
    }
    if (Checker)
      notePlainBarrier();
    if (!resume(Pause::Barrier, AllLanes))
      break;
    if (Turn >= MaxTurns && !State.HasFailed)
      return Progress::Polling;
  }
  return Progress::Done;
}

void BlockRunner::arrive(Lanes &L) {
  const unsigned First = __builtin_ctz(L.Caller.Mask);
  if (L.Values[0][First] >= NamedBarrierCount)
    return fail(L.Caller, First,
                "there is no barrier " + Twine(L.Values[0][First]));
  Barriers::Arrival Given = {L.Caller.Warp, L.Caller.Mask, L.Option != 0,
                             uint32_t(L.Values[1][First])};
  L.forEachActive([&](unsigned I) {
    Given.Votes.Ayes += L.Values[2][I];
    ++Given.Votes.Voters;
  });
  if (Checker && Given.Expected % WarpSize)
    Checker->reportMisuse(State.ClusterRank * MaxThreadsPerBlock +
                              getThread(L.Caller, First),
                          Grid.Source.getProgram().Spellings[L.Caller.Origin],
                          "its count of " + Twine(Given.Expected) +
                              " is no whole number of warps");
  if (Checker && !Given.Waits)
    Checker->arriveAtBarrier(L.Caller, L.Values[0][First]);
  Named->arrive(L.Values[0][First], Given);
}

void BlockRunner::getTally(Lanes &L) const {
  const Barriers::Tally Votes = Named->getTally(L.Caller.Warp);
  std::fill_n(L.Values[0], WarpSize, Votes.Ayes);
  std::fill_n(L.Values[1], WarpSize, Votes.Voters);
}

} // namespace streamexecutor::ptxcpu
