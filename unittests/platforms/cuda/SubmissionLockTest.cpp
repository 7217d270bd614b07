//===- SubmissionLockTest.cpp - The lock on a stream ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/SubmissionLock.h"
#include "platforms/cuda/Fixture.h"
#include "llvm/Support/MemoryBuffer.h"

#include <atomic>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

namespace streamexecutor::conformance {
namespace {

TEST(CUDASubmissionLock, AnOwnerExcludesEveryoneElse) {
  cuda::SubmissionLock Lock;
  unsigned First = 0, Second = 0;
  runOnThreads(4, [&](unsigned) {
    for (int I = 0; I < 8000; ++I) {
      if (I % 8) {
        std::shared_lock Sharing(Lock);
        ASSERT_EQ(First, Second);
        continue;
      }
      std::lock_guard Alone(Lock);
      ++First;
      std::this_thread::yield();
      ++Second;
    }
  });
  EXPECT_EQ(Second, 4000U);
}

/// Whether the kernel has put the thread to sleep. One that yields is not.
bool isAsleep(long Thread) {
  const auto Status = llvm::MemoryBuffer::getFileAsStream(
      "/proc/self/task/" + llvm::Twine(Thread) + "/status");
  return Status && (*Status)->getBuffer().contains("(sleeping)");
}

TEST(CUDASubmissionLock, TheFirstOwnerExcludesTheResident) {
  for (int Round = 0; Round < 200; ++Round) {
    cuda::SubmissionLock Lock;
    std::atomic<int> Shares{0};
    std::atomic<bool> IsInside{false}, IsOver{false};
    runOnThreads(2, [&](unsigned IsOwner) {
      while (!IsOwner && !IsOver) {
        std::shared_lock Shared(Lock);
        IsInside = true;
        ++Shares;
        std::this_thread::yield();
        IsInside = false;
      }
      while (IsOwner && Shares < 3)
        std::this_thread::yield();
      if (IsOwner) {
        std::lock_guard Alone(Lock);
        EXPECT_FALSE(IsInside);
        IsOver = true;
      }
    });
  }
}

TEST(CUDASubmissionLock, AnOwnerSleepsBehindABlockedSharer) {
  cuda::SubmissionLock Lock;
  std::shared_lock Sharing(Lock);
  std::atomic<long> Thread{0};
  const auto Owning = std::async(std::launch::async, [&] {
    Thread = syscall(SYS_gettid);
    const std::lock_guard Alone(Lock);
  });
  bool HasSlept = false;
  for (int Try = 0; Try < 300 && !HasSlept && staysBlocked(Owning); ++Try)
    HasSlept = isAsleep(Thread);
  Sharing.unlock();
  EXPECT_TRUE(HasSlept);
}

} // namespace
} // namespace streamexecutor::conformance
