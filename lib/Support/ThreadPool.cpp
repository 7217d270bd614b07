//===- ThreadPool.cpp - Loops spread over the CPUs ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/ThreadPool.h"
#include "Support/Errors.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Threading.h"

#include <algorithm>
#include <climits>
#include <system_error>
#include <utility>

namespace streamexecutor {

Expected<pthread_t> startThread(void *(*Run)(void *), void *Context) {
  pthread_t Thread = {};
  if (const int Code = pthread_create(&Thread, nullptr, Run, Context))
    return formatError(ErrorKind::OutOfMemory, "cannot start a thread: {0}",
                       std::generic_category().message(Code));
  return Thread;
}

// Ranges shrink as the loop nears its end: long ones cost little to hand out,
// and short ones let the threads finish together.
void ThreadPool::Loop::run() {
  const uint64_t Shares = 4 * uint64_t(getCPUCount());
  uint64_t Begin = Next.load(std::memory_order_relaxed);
  while (Begin < Count) {
    uint64_t End = Begin + std::max<uint64_t>((Count - Begin) / Shares, 1);
    if (!Next.compare_exchange_weak(Begin, End, std::memory_order_relaxed))
      continue;
    Body(Begin, End);
    Begin = Next.load(std::memory_order_relaxed);
  }
}

ThreadPool &ThreadPool::get() {
  static auto *Pool = new ThreadPool;
  return *Pool;
}

/// How many CPUs a container's quota of time amounts to. The affinity mask does
/// not reflect such a quota.
static unsigned getCPUQuota() {
  const auto File =
      llvm::MemoryBuffer::getFileAsStream("/sys/fs/cgroup/cpu.max");
  if (!File)
    return UINT_MAX;
  const auto [QuotaText, PeriodText] = (*File)->getBuffer().trim().split(' ');
  uint64_t Quota = 0, Period = 0;
  if (QuotaText.getAsInteger(10, Quota) ||
      PeriodText.getAsInteger(10, Period) || !Quota || !Period)
    return UINT_MAX;
  return std::min<uint64_t>(llvm::divideCeil(Quota, Period), UINT_MAX);
}

unsigned ThreadPool::getCPUCount() {
  static const unsigned Count = std::min(
      llvm::hardware_concurrency().compute_thread_count(), getCPUQuota());
  return Count;
}

void ThreadPool::forEachRange(
    uint64_t Count, llvm::function_ref<void(uint64_t, uint64_t)> Body) {
  if (Count <= 1 || getCPUCount() == 1)
    return Body(0, Count);

  Loop Mine(Count, Body);
  std::unique_lock Lock(Mutex);
  // If the system has no more threads, the loop makes do with those it has.
  auto Work = [](void *Pool) -> void * {
    static_cast<ThreadPool *>(Pool)->work();
  };
  for (; WorkerCount + 1 < getCPUCount(); ++WorkerCount) {
    const auto Worker = llvm::expectedToOptional(startThread(Work, this));
    if (!Worker)
      break;
    pthread_detach(*Worker);
  }
  Open.push_back(Mine);
  Lock.unlock();
  for (uint64_t I = 1; I < std::min<uint64_t>(Count, getCPUCount()); ++I)
    HasLoop.notify_one();

  Mine.run();

  Lock.lock();
  close(Mine);
  Mine.WorkersLeft.wait(Lock, [&] { return Mine.Workers == 0; });
}

void ThreadPool::close(Loop &Finished) {
  if (std::exchange(Finished.IsOpen, false))
    Open.remove(Finished);
}

void ThreadPool::work() {
  std::unique_lock Lock(Mutex);
  for (;;) {
    HasLoop.wait(Lock, [&] { return !Open.empty(); });
    Loop *Joined = &Open.front();
    ++Joined->Workers;
    Lock.unlock();
    Joined->run();
    Lock.lock();
    close(*Joined);
    if (--Joined->Workers == 0)
      Joined->WorkersLeft.notify_one();
  }
}

} // namespace streamexecutor
