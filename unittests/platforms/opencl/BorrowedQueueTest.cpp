//===- BorrowedQueueTest.cpp - The limit of a borrowed queue --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CPU/HeldProducer.h"
#include "platforms/opencl/Fixture.h"

#include <vector>

namespace streamexecutor::conformance {
namespace {

using OpenCLBorrowedQueue = OpenCLTest;

TEST_F(OpenCLBorrowedQueue, HasOneLimitForAllItsWrappers) {
  PlatformDevice &Backend = Dev->getPlatformDevice();
  const auto Data = upload(*Dev, std::vector<int>(1));
  const int Value = 5;
  const SE_Fill Fill = {sizeof(SE_Fill),
                        {must(opencl::getNative(Data)), 0, sizeof(int)},
                        &Value,
                        sizeof(int)};
  Stream Owner = must(Dev->createStream());
  const SE_Native Queue =
      detail::makeNative(SE_OBJECT_STREAM, must(opencl::getNative(Owner)));
  Gate Blocked(Owner);
  std::vector<void *> Wrappers;
  HeldProducer Producer([&] {
    Wrappers.push_back(must(Backend.borrow(Queue)));
    must(Backend.fill(Wrappers.back(), Fill));
  });
  EXPECT_LT(Producer.waitUntilHeld(50000), HeldProducer::MostCalls);
  Producer.stop([&] { Blocked.open(); });
  EXPECT_OK(Owner.blockHostUntilDone());
  for (void *Wrapper : Wrappers)
    Backend.destroy(SE_OBJECT_STREAM, Wrapper);
  EXPECT_EQ(download(*Dev, Data)[0], Value);
}

} // namespace
} // namespace streamexecutor::conformance
