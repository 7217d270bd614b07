//===- MutexTest.cpp - The order of locks is checked ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/Mutex.h"
#include "Core/Base/Object.h"

#include <gtest/gtest.h>

namespace streamexecutor::detail {
namespace {

class LockOrder : public testing::Test {
protected:
  void SetUp() override {
#ifdef NDEBUG
    GTEST_SKIP() << "it needs a build with assertions";
#endif
    testing::GTEST_FLAG(death_test_style) = "threadsafe";
  }

  RankedLock<LockRank::MemoryCache, SpinLock> Earlier;
  LeafMutex Later, Sibling;
};

TEST_F(LockOrder, OnlyALaterLockMayFollow) {
  std::lock_guard First(Earlier);
  std::lock_guard Second(Later);
  EXPECT_DEATH(Sibling.lock(), "out of order");
  decltype(Earlier) Another;
  EXPECT_DEATH(Another.lock(), "out of order");
}

TEST_F(LockOrder, NoObjectIsDestroyedUnderALock) {
  Ref<Object> Last = makeRef<Object>();
  std::lock_guard Lock(Later);
  EXPECT_DEATH(Last = nullptr, "user's code");
}

TEST(Turn, KnowsItsHolder) {
  Turn Job;
  EXPECT_FALSE(Job.isMine());
  std::lock_guard Mine(Job);
  EXPECT_TRUE(Job.isMine());
  std::thread([&] { EXPECT_FALSE(Job.isMine()); }).join();
}

} // namespace
} // namespace streamexecutor::detail
