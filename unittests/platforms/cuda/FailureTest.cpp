//===- FailureTest.cpp - Every driver call fails once ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"
#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/Trace.h"
#include "streamexecutor/platforms/cuda/CUDAPlatform.h"

namespace streamexecutor::conformance {
namespace {

struct Failed {
  ErrorDetails Details;
};

template <typename T> T need(Expected<T> Result) {
  if (!Result)
    throw Failed{consumeAndGetDetails(Result.takeError())};
  return std::move(*Result);
}

void need(Error E) {
  if (E)
    throw Failed{consumeAndGetDetails(std::move(E))};
}

void useCode(const Device &Dev, Stream &S) {
  const Module Text = need(Dev.loadModule(
      makePTX(".entry nothing() { ret; } .global .u32 variable;")));
  const Module Binary = need(Dev.loadModule(need(Text.exportImage())));
  const auto Variable = need(Text.getVariable<int>("variable"));
  const auto K = need(Binary.getKernel<Kernel<Shared<char>>>("nothing"));
  const auto Borrowed =
      need(cuda::borrowKernel<Nothing>(Dev, need(cuda::getNative(K))));
  S.thenFill(Variable, 1)
      .thenLaunch(1, 1, K, Shared<char>::makeFromElementCount(100 << 10));
  S.thenLaunch(LaunchConfig(1, 2).setCooperative(), Borrowed)
      .thenLaunch(LaunchConfig(1, 16).setClusterSize(16), Borrowed);
  need(S.blockHostUntilDone());
}

void useMemory(const Device &Dev, const Device &Peer, Stream &S) {
  static Words Large(1 << 20);
  static Words Small(4);
  const auto Data = need(Dev.allocateDeviceMemory<uint32_t>(Large.size()));
  const auto Far = need(Peer.allocateDeviceMemory<uint32_t>(4));
  auto Pinned = need(Dev.allocateHostMemory<uint32_t>(4));
  auto Registered = need(Dev.registerHostMemory<uint32_t>(Small));
  S.thenFill(Data, 0).thenCopyPeer(Data, Far, 4);
  need(S.enablePeerAccess(Peer));
  S.thenCopyH2D(Large, Data, 8)
      .thenFill(Far, 0x01020304)
      .thenCopyPeer(Far, Data, 4)
      .thenCopyD2H(Data, Registered, 4);
  S.thenCopyD2H(need(cuda::borrowMemory(Dev, need(cuda::getNative(Data)), 8)),
                Pinned, CopyShape({2, 2}, {4}, {2}));
  need(S.getStatus());
  need(S.thenCopyD2H(Data, Large).blockHostUntilDone());
  EXPECT_EQ(Large[3], 0x01020304U);
}

void useOrder(const Device &Dev, Stream &S) {
  const auto K = need(Dev.createKernel<Step>(getSpec("step")));
  const Event Start = need(Dev.createEvent()), End = need(Dev.createEvent());
  const auto Data = need(S.allocate<uint32_t>(1));
  Stream Second = need(Dev.createStream());
  Graph G;
  S.thenRecord(Start);
  for (uint32_t Value : {1, 2})
    S.thenReplay(G, [&](Stream &Body) {
      const auto Scratch = need(Body.allocate<uint32_t>(Value));
      Body.thenFill(Scratch, Value).thenLaunch(1, 1, K, Scratch, 1, Value);
      Body.thenLaunch(
          LaunchConfig(1, 1).setProgrammaticDependentLaunch().setPriority(-1),
          K, Scratch, 1, 0);
      Body.thenCopyD2D(Scratch, Data, 1).thenCallback([] {});
    });
  need(S.thenRecord(End).getStatus());
  need(need(cuda::borrowStream(need(cuda::getNative(Second))))
           .thenWait(End)
           .thenLaunch(1, 1, K, Data, 1, 0)
           .getStatus());
  need(
      Second.thenCallback([Dropped = need(S.allocate<int>(1))] {}).getStatus());
  need(End.getMillisecondsSince(Start));
  uint32_t Result = 0;
  need(Dev.synchronousCopyD2H(Data, &Result, 1));
  need(Second.blockHostUntilDone());
  EXPECT_EQ(Result, 72U);
}

/// Uses every feature on devices that end with it, so that all handles must go.
void runWorkload(CUcontext First, CUcontext Second) {
  need(need(cuda::createDriver())->openDevice(1));
  const Device Dev = need(cuda::borrowContext(First)),
               Peer = need(cuda::borrowContext(Second));
  Stream S = need(Dev.createStream());
  useCode(Dev, S);
  useMemory(Dev, Peer, S);
  useOrder(Dev, S);
}

class CUDAFailure : public CUDATest {
protected:
  void failEachCall(CUresult Result, bool IsSticky, ErrorKind Kind) {
    SKIP_WITHOUT_FAKE();
    fakecuda::Control &Fake = *getFake();
    // The run on an old driver also covers the heaps that are not pools.
    Fake.setHasPools(Driver.Version >= 12040);
    size_t Reported = 0;
    for (size_t Index = 0; !HasFailure(); ++Index) {
      const OwnContext First, Second(1);
      const size_t Handles = Fake.getLiveHandles();
      CUcontext Current = getCurrentContext();
      std::optional<ErrorDetails> Failure;
      Fake.failCall(Index, Result, IsSticky);
      try {
        runWorkload(First.get(), Second.get());
      } catch (const Failed &F) {
        Failure = F.Details;
      }
      const std::string Call = Fake.stopFailing();
      SCOPED_TRACE("call " + std::to_string(Index) + ", " + Call + ": " +
                   (Failure ? Failure->getMessage() : "no error"));
      EXPECT_EQ(Failure ? Failure->Kind : Kind, Kind);
      EXPECT_EQ(Fake.getLiveHandles(), Handles);
      EXPECT_EQ(Fake.takeViolations(), std::vector<std::string>());
      EXPECT_EQ(getCurrentContext(), Current);
      Reported += Failure.has_value();
      if (Call.empty()) {
        EXPECT_FALSE(Failure);
        break;
      }
    }
    Fake.setHasPools(true);
    EXPECT_GT(Reported, 100U);
  }
};

// A failure may also be overcome, in which case the results must be right.
TEST_F(CUDAFailure, EachCallFailsOnce) {
  failEachCall(CUDA_ERROR_UNKNOWN, false, ErrorKind::Unknown);
}
TEST_F(CUDAFailure, EachCallRunsOutOfMemoryOnce) {
  failEachCall(CUDA_ERROR_OUT_OF_MEMORY, false, ErrorKind::OutOfMemory);
}
TEST_F(CUDAFailure, TheDeviceIsLostAtEachCall) {
  failEachCall(CUDA_ERROR_ILLEGAL_ADDRESS, true, ErrorKind::DeviceLost);
}

} // namespace
} // namespace streamexecutor::conformance
