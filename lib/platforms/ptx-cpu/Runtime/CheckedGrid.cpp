//===- CheckedGrid.cpp - Running a grid under the checker -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/CheckedGrid.h"

#include "CPU/Grid.h"
#include "Support/Structs.h"
#include "platforms/ptx-cpu/Runtime/ClusterRunner.h"
#include "llvm/Support/Memory.h"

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

  ResidentCluster(const GridState &Grid, llvm::sys::MemoryBlock Own,
                  uint32_t Worker)
      : Memory(Own), Checker(*Grid.Checker, {static_cast<char *>(Own.base()),
                                             Own.allocatedSize()}),
        Runner(Grid, static_cast<char *>(Own.base()) + Margin, Worker) {}

  llvm::sys::OwningMemoryBlock Memory;
  ClusterChecker Checker;
  ClusterRunner Runner;
};

class CheckedGrid {
public:
  explicit CheckedGrid(const GridState &Grid) : Grid(Grid) {
    for (int Axis = 0; Axis < 3; ++Axis)
      Extents[Axis] = Grid.Common.Grid[Axis] / Grid.Common.ClusterShape[Axis];
  }

  /// One cluster runs at a time. A GPU has many, so while none ends and all may
  /// be waiting for a later one, more join them.
  void run(bool IsCooperative) {
    constexpr unsigned Patience = 16;
    constexpr size_t MaxResident = 1024;
    size_t Wanted = IsCooperative ? getVolume(Extents) : 1;
    for (unsigned Rounds = 1; !*Grid.Common.IsLost; ++Rounds) {
      while (Running.size() < Wanted && Next != getVolume(Extents))
        if (!startNext())
          return Grid.Fail("there is too little memory for a block's shared "
                           "and local memory");
      if (Running.empty())
        return;
      if (runRound()) {
        Rounds = 0;
      } else if (Rounds % Patience == 0) {
        if (Grid.Checker->Plan.polls() && Wanted < MaxResident)
          Wanted *= 2;
        std::this_thread::yield();
      }
    }
  }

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
          Grid, Own, Running.size() % Grid.Common.WorkerCount);
      if (!Made.Runner.attach(Made.Checker))
        return false;
    }
    Running.splice(Running.end(), Idle, Idle.begin());
    Running.back().Checker.start(Next++);
    Running.back().Runner.start(Index);
    cpu::advanceBlockIndex(Index, Extents);
    return true;
  }

  /// Returns whether any cluster has ended.
  bool runRound() {
    const size_t Before = Running.size();
    for (auto At = Running.begin();
         At != Running.end() && !*Grid.Common.IsLost;)
      if (const auto Turn = At++; Turn->Runner.run()) {
        Turn->Checker.finish();
        Idle.splice(Idle.begin(), Running, Turn);
      }
    return Running.size() != Before;
  }

  const GridState &Grid;
  /// In clusters: the grid, and the place and the number of the next to start.
  uint32_t Extents[3], Index[3] = {};
  uint64_t Next = 0;
  std::list<ResidentCluster> Running, Idle;
};

} // namespace

void runChecked(GridState &Grid, const CheckRequest &Request,
                bool IsCooperative) {
  LaunchChecker Checker(*Grid.Source.getPlan(), Request, Grid.Common);
  Grid.Checker = &Checker;
  CheckedGrid(Grid).run(IsCooperative);
  Checker.finish();
  Grid.Checker = nullptr;
}

} // namespace streamexecutor::ptxcpu
