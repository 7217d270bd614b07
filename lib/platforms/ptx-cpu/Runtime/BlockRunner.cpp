//===- BlockRunner.cpp - Running one block at a time ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/BlockRunner.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <pthread.h>

namespace streamexecutor::ptxcpu {

static std::array<size_t, 3> getAreaBytes(const GridState &Grid) {
  const Program &P = Grid.Source.getProgram();
  const size_t Warps = Grid.Common.WarpCount;
  return {llvm::alignTo(
              P.DynamicSharedOffset + Grid.Common.DynamicSharedBytes + 1, 1024),
          llvm::alignTo(Warps * Grid.Compiled.Form.Width * P.LocalBytes, 1024),
          Warps * Grid.Compiled.Layout.SavedBytesPerWarp};
}

size_t BlockRunner::getBytes(const GridState &Grid) {
  const auto [Shared, Local, Saved] = getAreaBytes(Grid);
  return llvm::alignTo(Shared + Local + Saved, 1024);
}

BlockRunner::BlockRunner(const GridState &Grid, char *Memory, uint32_t Worker)
    : Grid(Grid), Pauses(Grid.Compiled.Layout.Pauses), State(Grid.Common),
      Waiting((Pauses.size() + 1) * State.WarpCount), Ready(Waiting),
      HasWaiters(Pauses.size() + 1) {
  const unsigned Width = Grid.Compiled.Form.Width;
  for (unsigned First = 0; First < Grid.ThreadCount; First += Width)
    Initial.push_back(
        llvm::maxUIntN(std::min(Width, Grid.ThreadCount - First)));
  Live = Initial;
  const auto [Shared, Local, Saved] = getAreaBytes(Grid);
  State.Worker = Worker;
  State.Shared = Memory;
  State.Local = Memory + Shared;
  State.Saved = Memory + Shared + Local;
  State.Live = Live.data();
  State.Waiting = Waiting.data();
  State.HasWaiters = HasWaiters.data();
  if (Grid.Compiled.CanSplit) {
    Meetings.resize(State.WarpCount);
    Admitted.resize(State.WarpCount);
    IsHeld.resize(State.WarpCount);
  }
  State.Admitted = Admitted.data();
  State.Runner = this;
}

void BlockRunner::start(const uint32_t (&Index)[3]) {
  std::copy_n(Index, 3, State.Index);
  HasStarted = false;
  if (!Pauses.empty())
    std::copy(Initial.begin(), Initial.end(), Live.begin());
  if (Grid.Source.getProgram().HasNamedBarriers)
    Barriers.assign(BarrierCount, {});
}

void BlockRunner::runCode(uint32_t Point, const uint32_t *Masks) {
  if (!Grid.Compiled.Code(&State, Point, Masks))
    State.HasFailed = true;
}

template <typename F> bool BlockRunner::resume(Pause Why, F Choose) {
  // All are chosen before any runs, since those that run come to wait anew.
  const size_t Warps = State.WarpCount;
  ReadyPoints.clear();
  const llvm::StringRef Flags = llvm::toStringRef(HasWaiters);
  for (size_t Point = Flags.find(1); Point != llvm::StringRef::npos;
       Point = Flags.find(1, Point + 1)) {
    if (Pauses[Point - 1].second != Why)
      continue;
    uint32_t Chosen = 0, Left = 0;
    for (size_t Warp = 0, At = Point * Warps; Warp < Warps; ++Warp, ++At) {
      Chosen |= Ready[At] = Waiting[At] & Choose(Warp, Waiting[At]);
      Left |= Waiting[At] &= ~Ready[At];
    }
    HasWaiters[Point] = Left != 0;
    if (Chosen)
      ReadyPoints.push_back(Point);
  }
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
    fail(Grid.Source.getProgram().Spellings[M.Origins[Lane]],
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
  resume(Pause::Yield, [&](size_t Warp, uint32_t Lanes) {
    IsHeld[Warp] |= Lanes != 0;
    return 0U;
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
  // Threads that have exited since may be all that a barrier lacked.
  for (Barrier &B : Barriers)
    settle(B);
  return resume(Pause::Barrier,
                [Chosen = std::exchange(Released, {})](size_t Warp, uint32_t) {
                  return Chosen[Warp];
                });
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

bool BlockRunner::run() {
  if (Grid.Source.getProgram().StackBytes) {
    static thread_local const uint64_t Limit = findStackLimit();
    State.StackLimit = Limit;
  }
  if (!std::exchange(HasStarted, true))
    runCode(0, Initial.data());
  auto All = [](size_t, uint32_t) { return UINT32_MAX; };
  const bool HasNamedBarriers = !Barriers.empty();
  while (!Pauses.empty() && !State.HasFailed) {
    if ((Grid.Compiled.CanSplit && resumeConverging()) ||
        (HasNamedBarriers && resumeNamedBarriers()))
      continue;
    if (Grid.Compiled.CanSplit && resume(Pause::Yield, All))
      return State.HasFailed;
    if (HasNamedBarriers || !resume(Pause::Barrier, All))
      break;
  }
  if (HasNamedBarriers && !State.HasFailed)
    reportDeadlock();
  return true;
}

void BlockRunner::settle(Barrier &B) {
  uint32_t LiveWarps = 0;
  for (size_t Warp = 0; Warp < Live.size(); ++Warp) {
    LiveWarps += Live[Warp] != 0;
    if (B.Arrived[Warp] && !(Live[Warp] & ~B.Arrived[Warp])) {
      B.Arrived[Warp] = 0;
      B.Count += WarpSize;
    }
  }
  if (!B.Count || B.Count < (B.Expected ? B.Expected : LiveWarps * WarpSize))
    return;
  for (size_t Warp = 0; Warp < Live.size(); ++Warp)
    if (B.Waiters[Warp] && !B.Arrived[Warp]) {
      Released[Warp] |= std::exchange(B.Waiters[Warp], 0);
      Tallies[Warp] = B.Votes;
    }
  B.Count = 0;
  B.Votes = {};
}

void BlockRunner::arrive(Lanes &L) {
  const unsigned First = __builtin_ctz(L.Caller.Mask);
  if (L.Values[0][First] >= BarrierCount)
    return fail(L.Caller, First,
                "there is no barrier " + Twine(L.Values[0][First]));
  Barrier &B = Barriers[L.Values[0][First]];
  B.Expected = L.Values[1][First];
  B.Arrived[L.Caller.Warp] |= L.Caller.Mask;
  B.Waiters[L.Caller.Warp] |= L.Option ? L.Caller.Mask : 0;
  L.forEachActive([&](unsigned I) {
    B.Votes.Ayes += L.Values[2][I];
    ++B.Votes.Voters;
  });
  settle(B);
}

void BlockRunner::getTally(Lanes &L) const {
  const Tally Votes = Tallies[L.Caller.Warp];
  std::fill_n(L.Values[0], WarpSize, Votes.Ayes);
  std::fill_n(L.Values[1], WarpSize, Votes.Voters);
}

void BlockRunner::reportDeadlock() {
  const auto Stuck =
      llvm::find_if(Waiting, [](uint32_t Lanes) { return Lanes; });
  if (Stuck == Waiting.end())
    return;
  const size_t At = Stuck - Waiting.begin();
  fail(Grid.Source.getProgram()
           .Blocks[Pauses[At / State.WarpCount - 1].first]
           .Text,
       At % State.WarpCount * WarpSize + __builtin_ctz(*Stuck),
       "it waits at a barrier that can never complete");
}

} // namespace streamexecutor::ptxcpu
