//===- PinsTest.cpp - Pinning while another thread unpins -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Pins.h"
#include "platforms/cuda/Fixture.h"
#include "platforms/cuda/KnownRange.h"

namespace streamexecutor::conformance {
namespace {

using CUDAPins = CUDATest;

TEST_F(CUDAPins, AWaitingUnpinHoldsUpNoOtherRange) {
  Words First(1024), Second(1024);
  void *Leaving = must(cuda::pin(First.data(), 4096)),
       *Staying = must(cuda::pin(Second.data(), 4096));
  Gate Closed(S);
  const auto Unpinning = startInContext([&] { cuda::unpin(Leaving); });
  EXPECT_TRUE(staysBlocked(Unpinning));
  cuda::unpin(must(cuda::pin(Second.data(), 64)));
  Closed.open();
  cuda::unpin(Staying);
}

TEST_F(CUDAPins, ARangeThatIsBeingUnpinnedIsPinnedAfresh) {
  Words Values(1024);
  void *Old = must(cuda::pin(Values.data(), 4096)), *New = nullptr;
  Gate Closed(S);
  const auto Unpinning = startInContext([&] { cuda::unpin(Old); });
  EXPECT_TRUE(staysBlocked(Unpinning));
  const auto Pinning =
      startInContext([&] { New = must(cuda::pin(Values.data(), 4096)); });
  staysBlocked(Pinning);
  Closed.open();
  Unpinning.wait();
  Pinning.wait();
  ASSERT_NE(New, nullptr);
  EXPECT_EQ(must(cuda::findRange(Values.data())).Bytes, 4096U);
  cuda::unpin(New);
}

} // namespace
} // namespace streamexecutor::conformance
