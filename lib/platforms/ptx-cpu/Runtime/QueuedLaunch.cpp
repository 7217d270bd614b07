//===- QueuedLaunch.cpp - Spreading a grid over the cores -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Runtime/QueuedLaunch.h"
#include "CPU/Grid.h"
#include "Support/ThreadPool.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <list>
#include <mutex>
#include <thread>

namespace streamexecutor::ptxcpu {

QueuedLaunch::QueuedLaunch(const Kernel &Source, const CompiledKernel &Compiled,
                           const SE_Launch &Launch, char *Parameters)
    : Source(Source), Compiled(Compiled),
      IsCooperative(Launch.Attributes &&
                    (Launch.Attributes->Flags & SE_LAUNCH_COOPERATIVE)) {
  const Program &P = Source.getProgram();
  const SE_Arguments &Given = *Launch.Arguments;
  for (size_t I = 0, Next = 0; I < Given.Count; ++I)
    if (Given.Types[I] != SE_ARGUMENT_SHARED_MEMORY)
      std::memcpy(Parameters + P.ParameterOffsets[Next++], Given.Addresses[I],
                  Given.Sizes[I]);
  std::copy_n(Launch.Grid, 3, Common.Grid);
  std::copy_n(Launch.Block, 3, Common.Shape);
  Common.WarpCount =
      llvm::divideCeil(getVolume(Launch.Block), Compiled.Form.Width);
  Common.DynamicSharedBytes = Given.SharedBytes;
  Common.Parameters = Parameters;
}

/// Blocks start in order, so one may wait for any before it.
static void runInOrder(const GridState &Grid,
                       llvm::function_ref<bool()> IsLost) {
  std::atomic<uint32_t> Ranges{0};
  ThreadPool::get().forEachRange(
      getVolume(Grid.Common.Grid), [&](uint64_t Begin, uint64_t End) {
        char *Memory = cpu::getThreadScratch(BlockRunner::getBytes(Grid));
        if (!Memory)
          return Grid.Fail("there is too little memory for a block's shared "
                           "and local memory");
        BlockRunner Runner(Grid, Memory, Ranges++ % ThreadPool::getCPUCount());
        uint32_t Index[3];
        cpu::setBlockIndex(Index, Grid.Common.Grid, Begin);
        for (; Begin != End && !IsLost(); ++Begin) {
          Runner.start(Index);
          while (!Runner.run() && !IsLost())
            std::this_thread::yield();
          cpu::advanceBlockIndex(Index, Grid.Common.Grid);
        }
      });
}

/// All blocks are resident, and whichever threads the pool has take turns at
/// them.
static void runTogether(GridState &Grid, llvm::function_ref<bool()> IsLost) {
  const size_t Count = getVolume(Grid.Common.Grid),
               Bytes = BlockRunner::getBytes(Grid);
  constexpr size_t WorkspaceBytes = 64;
  const Allocation Workspace = allocateZeroed(WorkspaceBytes, 8),
                   Memory = allocateZeroed(Count * Bytes, 1024);
  if (!Workspace || !Memory)
    return Grid.Fail("there is too little memory for a cooperative grid");
  Grid.Common.Workspace = Workspace.get();
  std::mutex Mutex;
  std::list<BlockRunner> Turns;
  for (uint32_t I = 0, Index[3] = {}; I < Count;
       ++I, cpu::advanceBlockIndex(Index, Grid.Common.Grid))
    Turns
        .emplace_back(Grid, Memory.get() + I * Bytes,
                      I % ThreadPool::getCPUCount())
        .start(Index);

  ThreadPool::get().forEachRange(
      std::min<size_t>(Count, ThreadPool::getCPUCount()),
      [&](uint64_t, uint64_t) {
        for (std::list<BlockRunner> Mine; !IsLost();) {
          {
            std::lock_guard Lock(Mutex);
            Turns.splice(Turns.end(), Mine);
            if (Turns.empty())
              return;
            Mine.splice(Mine.end(), Turns, Turns.begin());
          }
          if (Mine.front().run())
            Mine.clear();
        }
      });
}

void QueuedLaunch::run(
    llvm::function_ref<bool()> IsLost,
    llvm::function_ref<void(const std::string &)> Fail) const {
  GridState Grid = {Source, Compiled, Common,
                    static_cast<uint32_t>(getVolume(Common.Shape)), Fail};
  uint32_t Threads[3][MaxThreadsPerBlock];
  for (uint32_t I = 0, Index[3] = {};
       I < Common.WarpCount * Compiled.Form.Width;
       ++I, cpu::advanceBlockIndex(Index, Common.Shape))
    for (int Axis = 0; Axis < 3; ++Axis)
      Threads[Axis][I] = Index[Axis];
  Grid.Common.ThreadIndices = Threads;
  if (IsCooperative)
    runTogether(Grid, IsLost);
  else
    runInOrder(Grid, IsLost);
}

} // namespace streamexecutor::ptxcpu
