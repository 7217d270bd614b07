//===- CheckedGrid.cpp - Running a grid under the checker -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/CheckedGrid.h"

#include "CPU/Grid.h"
#include "Support/Structs.h"
#include "Support/ThreadPool.h"
#include "platforms/ptx-cpu/Runtime/ClusterRunner.h"
#include "llvm/Support/Memory.h"

#include <deque>
#include <list>
#include <thread>

namespace streamexecutor::ptxcpu {
namespace {

/// Room for one cluster that is running.
struct ResidentCluster {
  /// A generic address that has left shared or local memory lands in this much
  /// on either side.
  static constexpr size_t Margin = 64 << 10;

  /// It takes in the addresses of the ranks that the cluster lacks, too.
  static size_t getBytes(const GridState &Grid) {
    const size_t Window = Grid.Source.getProgram().KnowsOfClusters
                              ? size_t{MaxBlocksPerCluster} << SharedOffsetBits
                              : 0;
    return std::max(ClusterRunner::getBytes(Grid), Window) + 2 * Margin;
  }

  ResidentCluster(const GridState &Grid, LaunchChecker &Launch,
                  llvm::sys::MemoryBlock Own, uint32_t Worker)
      : Memory(Own),
        Checker(Launch, {static_cast<char *>(Own.base()), Own.allocatedSize()}),
        Runner(Grid, static_cast<char *>(Own.base()) + Margin, Worker) {}

  llvm::sys::OwningMemoryBlock Memory;
  ClusterChecker Checker;
  ClusterRunner Runner;
};

/// Runs clusters on one thread of the host, in a fixed order.
class CheckedGrid {
public:
  CheckedGrid(const GridState &Grid, LaunchChecker &Launch)
      : Grid(Grid), Launch(Launch), Clusters(Grid.Common) {}

  /// One cluster runs at a time. A GPU has many, so while none ends and all may
  /// be waiting for a later one, more join them.
  void run(uint64_t Begin, uint64_t End, bool IsCooperative) {
    constexpr unsigned Patience = 16;
    constexpr size_t MaxResident = 1024;
    cpu::setBlockIndex(Index, Clusters.Extents, Next = Begin);
    size_t Wanted = IsCooperative ? End - Begin : 1;
    for (unsigned Rounds = 1; !mustStop(); ++Rounds) {
      while (Running.size() < Wanted && Next != End)
        if (!startNext())
          return Grid.Fail("there is too little memory for a block's shared "
                           "and local memory");
      if (Running.empty())
        return;
      if (runRound()) {
        Rounds = 0;
      } else if (Rounds % Patience == 0) {
        if (Launch.Plan.polls() && Wanted < MaxResident)
          Wanted *= 2;
        std::this_thread::yield();
      }
    }
  }

  bool mustStop() const { return *Grid.Common.IsLost || Launch.isAbandoned(); }

private:
  bool startNext() {
    if (Idle.empty()) {
      using llvm::sys::Memory;
      std::error_code Failure;
      const llvm::sys::MemoryBlock Own = Memory::allocateMappedMemory(
          ResidentCluster::getBytes(Grid), nullptr,
          Memory::MF_READ | Memory::MF_WRITE, Failure);
      if (Failure)
        return false;
      ResidentCluster &Made = Idle.emplace_back(
          Grid, Launch, Own, Running.size() % Grid.Common.WorkerCount);
      if (!Made.Runner.attach(Made.Checker))
        return false;
    }
    Running.splice(Running.end(), Idle, Idle.begin());
    Running.back().Checker.start(Next++);
    Running.back().Runner.start(Index);
    cpu::advanceBlockIndex(Index, Clusters.Extents);
    return true;
  }

  /// Returns whether any cluster has ended.
  bool runRound() {
    const size_t Before = Running.size();
    for (auto At = Running.begin(); At != Running.end() && !mustStop();)
      if (const auto Turn = At++; Turn->Runner.run()) {
        Turn->Checker.finish();
        Idle.splice(Idle.begin(), Running, Turn);
      }
    return Running.size() != Before;
  }

  const GridState &Grid;
  LaunchChecker &Launch;
  const ClusterGrid Clusters;
  /// The place and the number of the next cluster to start.
  uint32_t Index[3] = {};
  uint64_t Next = 0;
  std::list<ResidentCluster> Running, Idle;
};

/// What a thread of the host keeps until its speculation is over. That takes in
/// the allocations that it has come upon.
struct alignas(64) Speculator {
  Speculator(std::atomic<bool> &IsAbandoned, size_t MaxBytes)
      : Guess(IsAbandoned, MaxBytes) {}

  Speculation Guess;
  std::optional<LaunchChecker> Checker;
};

} // namespace

/// Returns false, with memory as it was, if the launch must run in order.
static bool speculate(GridState Grid, const CheckRequest &Request,
                      uint64_t ClusterCount, unsigned Threads) {
  constexpr size_t MaxSavedBytes = 1 << 30;
  alignas(64) std::atomic<bool> IsAbandoned{false};
  auto Abandon = [&](const std::string &) { IsAbandoned = true; };
  Grid.Fail = Abandon;
  Request.Record->start(Threads);
  std::deque<Speculator> Speculators;
  for (unsigned I = 0; I < Threads; ++I)
    Speculators.emplace_back(IsAbandoned, MaxSavedBytes / Threads);

  // Long ranges keep the threads to pages of their own.
  const uint64_t Range = llvm::divideCeil(ClusterCount, 16 * Threads);
  alignas(64) std::atomic<uint64_t> Next{0};
  ThreadPool::get().forEachRange(Threads, [&](uint64_t Thread, uint64_t) {
    Speculator &Own = Speculators[Thread];
    CheckedGrid Clusters(Grid,
                         Own.Checker.emplace(*Grid.Source.getPlan(), Request,
                                             Grid.Common, Thread, &Own.Guess));
    for (uint64_t Begin = 0; !Clusters.mustStop() &&
                             (Begin = Next.fetch_add(Range)) < ClusterCount;)
      Clusters.run(Begin, std::min(Begin + Range, ClusterCount),
                   /*IsCooperative=*/false);
    Own.Checker->finish();
  });

  if (IsAbandoned)
    for (Speculator &Each : Speculators)
      Each.Guess.undo(Request.Memory);
  return !IsAbandoned;
}

void runChecked(const GridState &Grid, const CheckRequest &Request,
                bool IsCooperative) {
  const CheckPlan &Plan = *Grid.Source.getPlan();
  LaunchRecord &Record = *Request.Record;
  Record.Names = std::make_unique<LaunchNames>(Plan.getSites(), Grid.Common);
  const uint64_t ClusterCount = getVolume(ClusterGrid(Grid.Common).Extents);
  const unsigned Threads =
      std::min<uint64_t>(ClusterCount, ThreadPool::getCPUCount());
  if (Threads > 1 && Plan.suitsSpeculation() && !IsCooperative &&
      !Record.HasAllReads && speculate(Grid, Request, ClusterCount, Threads))
    return;

  Record.start(/*Threads=*/1);
  LaunchChecker Checker(Plan, Request, Grid.Common);
  CheckedGrid(Grid, Checker).run(0, ClusterCount, IsCooperative);
  Checker.finish();
  if (!*Grid.Common.IsLost)
    Checker.Leaks.report(Checker.Found, Checker.Names);
}

} // namespace streamexecutor::ptxcpu
