//===- FlushTest.cpp - Work starts without a wait -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Fixture.h"

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

namespace streamexecutor::conformance {
namespace {

/// Some drivers start work unasked, so these watch the calls instead.
class OpenCLFlush : public OpenCLTest {
protected:
  /// Each burst of \p Queue's calls of \p Entry must be followed by a flush.
  template <auto Entry>
  void expectFlushes(const std::function<void(Stream &)> &Queue) {
    // The platform's own thread may still be returning from a flush when this
    // function ends.
    static std::atomic<size_t> Queued, Flushed;
    Queued = Flushed = 0;
    using Enqueue = Intercept<Entry>;
    using Flush = Intercept<&opencl::LoaderAPI::clFlush>;
    const Enqueue EnqueueSpy([&](auto... Arguments) {
      const cl_int Status = Enqueue::Real(Arguments...);
      ++Queued;
      return Status;
    });
    const Flush FlushSpy([](cl_command_queue Q) {
      const size_t Covered = Queued;
      const cl_int Status = Flush::Real(Q);
      for (size_t Known = Flushed;
           Known < Covered && !Flushed.compare_exchange_weak(Known, Covered);)
        ;
      return Status;
    });
    Stream S = must(Dev->createStream());
    for (const int Burst : {1, 2, 100}) {
      for (int I = 0; I < Burst; ++I)
        Queue(S);
      for (int Polls = 0; Flushed != Queued && Polls < 20000; ++Polls)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      ASSERT_EQ(Flushed, Queued);
    }
    EXPECT_EQ(Queued, 103U);
    EXPECT_OK(S.blockHostUntilDone());
  }
};

TEST_F(OpenCLFlush, FollowsLaunches) {
  const auto K = must(Dev->createKernel<Nothing>(getSpec("nothing")));
  expectFlushes<&opencl::LoaderAPI::clEnqueueNDRangeKernel>(
      [&](Stream &S) { S.thenLaunch(1, 1, K); });
}

TEST_F(OpenCLFlush, FollowsCopies) {
  const auto From = upload(*Dev, std::vector<int>(1)),
             To = upload(*Dev, std::vector<int>(1));
  expectFlushes<&opencl::LoaderAPI::clEnqueueCopyBuffer>(
      [&](Stream &S) { S.thenCopyD2D(From, To); });
}

TEST_F(OpenCLFlush, FollowsFills) {
  const auto Data = upload(*Dev, std::vector<int>(1));
  expectFlushes<&opencl::LoaderAPI::clEnqueueFillBuffer>(
      [&](Stream &S) { S.thenFill(Data, 1); });
}

} // namespace
} // namespace streamexecutor::conformance
