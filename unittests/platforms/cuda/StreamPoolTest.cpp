//===- StreamPoolTest.cpp - Reusing streams -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/StreamPool.h"
#include "CPU/BareStream.h"
#include "platforms/cuda/Fixture.h"
#include "platforms/cuda/Stream.h"

#include <list>
#include <set>

namespace streamexecutor::conformance {
namespace {

class CUDAStreamPool : public CUDABackendTest {
protected:
  /// Unlike lending, this leaves the stream fit for reuse.
  static CUstream peek(const BareStream &Of) {
    return static_cast<cuda::Stream *>(Of.get())->get();
  }

  /// The driver may reuse a handle, but never an id.
  static unsigned long long getId(const BareStream &Of) {
    unsigned long long Id = 0;
    EXPECT_EQ(SE_DRIVER(cuStreamGetId, 12000)(peek(Of), &Id), CUDA_SUCCESS);
    return Id;
  }

  static int getPriority(const BareStream &Of) {
    int Priority = 1;
    EXPECT_EQ(SE_DRIVER(cuStreamGetPriority, 5050)(peek(Of), &Priority),
              CUDA_SUCCESS);
    return Priority;
  }

  /// Whether the next stream is one that was given to \p Use and destroyed.
  bool isReusedAfter(const std::function<void(BareStream &)> &Use) {
    std::optional<BareStream> First(*Backend);
    const unsigned long long Id = getId(*First);
    Use(*First);
    First.reset();
    return getId(BareStream(*Backend)) == Id;
  }
};

TEST_F(CUDAStreamPool, AStreamThatWasWaitedForIsReused) {
  EXPECT_TRUE(isReusedAfter([](BareStream &Used) { Used.hold(); }));
}

TEST_F(CUDAStreamPool, ReuseMakesNoCall) {
  SKIP_WITHOUT_FAKE();
  auto CreateAndDestroy = [&] {
    const BareStream Plain(*Backend), Urgent(*Backend, -1);
  };
  CreateAndDestroy();
  getFake()->takeCalls();
  CreateAndDestroy();
  EXPECT_EQ(getFake()->takeCalls(), (std::map<std::string, size_t>()));
}

TEST_F(CUDAStreamPool, ALentStreamIsNotReused) {
  EXPECT_FALSE(isReusedAfter([](BareStream &Used) { Used.lend(); }));
}

TEST_F(CUDAStreamPool, AStreamThatMayHaveJoinedACaptureIsNotReused) {
  void *Lent = must(Backend->createEvent(0));
  ASSERT_OK(Driver.cuEventRecord(
      static_cast<CUevent>(must(Backend->lend(SE_OBJECT_EVENT, Lent))),
      RawStream));
  EXPECT_FALSE(isReusedAfter([&](BareStream &Used) {
    EXPECT_OK(Backend->wait(Used.get(), Lent));
    EXPECT_OK(Used.synchronize());
  }));
  Backend->destroy(SE_OBJECT_EVENT, Lent);
}

TEST_F(CUDAStreamPool, ABorrowedStreamIsNotReused) {
  { const BareStream Borrowed(*Backend, BareStream::describe(RawStream)); }
  EXPECT_NE(peek(BareStream(*Backend)), RawStream);
}

TEST_F(CUDAStreamPool, AStreamWhoseLastWaitFailedIsNotReused) {
  SKIP_WITHOUT_FAKE();
  EXPECT_FALSE(isReusedAfter([](BareStream &Used) {
    getFake()->failCall(0, CUDA_ERROR_ILLEGAL_ADDRESS, /*IsSticky=*/true);
    EXPECT_FAILURE(Used.synchronize(), DeviceLost, "cu");
    getFake()->stopFailing();
  }));
}

TEST_F(CUDAStreamPool, PrioritiesAreClampedAndDoNotMix) {
  int Least = 0, Greatest = 0;
  ASSERT_OK(Driver.cuCtxGetStreamPriorityRange(&Least, &Greatest));
  if (Greatest > -1)
    GTEST_SKIP() << "it needs stream priorities";
  std::map<int, unsigned long long> Ids;
  for (const int Asked : {0, -1, INT32_MIN, INT32_MAX, Greatest, -1, 0}) {
    const BareStream Made(*Backend, Asked);
    const int Wanted = std::clamp(Asked, Greatest, Least);
    EXPECT_EQ(getPriority(Made), Wanted);
    EXPECT_EQ(Ids.try_emplace(Wanted, getId(Made)).first->second, getId(Made));
  }
}

TEST_F(CUDAStreamPool, WhatIsKeptIsBoundedAndGoesWithTheDevice) {
  constexpr size_t Limit = cuda::StreamPool::MaxPerPriority, Count = Limit + 3;
  std::set<unsigned long long> Ids;
  for (int Round = 0; Round < 2; ++Round) {
    std::list<BareStream> Live;
    for (size_t I = 0; I < Count; ++I)
      Ids.insert(getId(Live.emplace_back(*Backend)));
  }
  EXPECT_EQ(Ids.size(), 2 * Count - Limit);
  if (!getFake())
    return;
  const size_t Handles = getFake()->getLiveHandles();
  Backend.reset();
  EXPECT_LE(getFake()->getLiveHandles(), Handles - Limit);
}

} // namespace
} // namespace streamexecutor::conformance
