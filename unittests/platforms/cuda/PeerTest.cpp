//===- PeerTest.cpp - Two GPUs and each other's memory --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Context.h"
#include "platforms/cuda/Fixture.h"

#include <optional>

namespace streamexecutor::conformance {
namespace {

/// Two devices on contexts of their own, whose pools no other test has shared.
class CUDAPeers : public CUDATest {
protected:
  void SetUp() override {
    CUDATest::SetUp();
    if (IsSkipped())
      return;
    SKIP_WITHOUT_PEERS();
    Near = must(cuda::borrowContext(NearContext.emplace(0).get()));
    Far = must(cuda::borrowContext(FarContext.emplace(1).get()));
  }

  /// Has a kernel on the near device, launched as another library would,
  /// change \p Data.
  CUresult stepFromNear(const Global<uint32_t> &Data) {
    const cuda::ContextScope Scope(NearContext->get());
    const auto K = must(Near->createKernel<Step>(getSpec("step")));
    CUdeviceptr Address = getPointer(Data);
    uint32_t One = 1;
    void *Parameters[] = {&Address, &One, &One};
    must(Driver.cuCtxEnablePeerAccess(FarContext->get(), 0));
    launchRaw(must(cuda::getNative(K)), CU_STREAM_LEGACY, 1, 0, Parameters);
    return Driver.cuStreamSynchronize.Raw(CU_STREAM_LEGACY);
  }

  std::optional<OwnContext> NearContext, FarContext;
  std::optional<Device> Near, Far;
};

TEST_F(CUDAPeers, AnOrdinaryCopyDoesNotReachAnotherGPUsPool) {
  const auto Here = upload(*Near, Words{1}), There = upload(*Far, Words{2});
  const cuda::ContextScope Scope(NearContext->get());
  EXPECT_EQ(Driver.cuMemcpyDtoDAsync.Raw(getPointer(Here), getPointer(There), 4,
                                         CU_STREAM_LEGACY),
            CUDA_ERROR_INVALID_VALUE);
}

TEST_F(CUDAPeers, AKernelFaultsOnAnotherGPUsPool) {
  expectInChild(CUDA_ERROR_ILLEGAL_ADDRESS,
                [&] { return stepFromNear(upload(*Far, Words{1})); });
}

TEST_F(CUDAPeers, CopiesNeedNoAccess) {
  for (const Device &Mover : {*Near, *Far}) {
    const auto From = upload(*Near, makeSequence<uint32_t>(8));
    const auto Whole = upload(*Far, Words(8)), Box = upload(*Far, Words(4));
    EXPECT_OK(must(Mover.createStream())
                  .thenCopyPeer(From, Whole)
                  .thenCopyPeer(From, Box, CopyShape({2, 2}, {4}, {2}))
                  .blockHostUntilDone());
    EXPECT_EQ(download(*Far, Whole), makeSequence<uint32_t>(8));
    EXPECT_EQ(download(*Far, Box), (Words{0, 1, 4, 5}));
  }
}

TEST_F(CUDAPeers, AGraphCopiesOnceItHasAccess) {
  const auto Here = upload(*Near, Words{1}), There = upload(*Far, Words{2});
  Stream On = must(Near->createStream());
  ASSERT_OK(On.enablePeerAccess(*Far));
  Graph G;
  EXPECT_OK(On.thenReplay(G, [&](Stream &Body) {
                Body.thenCopyD2D(There, Here);
              }).blockHostUntilDone());
  EXPECT_OK(cuda::getNative(G));
  EXPECT_EQ(download(*Near, Here), Words{2});
}

TEST_F(CUDAPeers, ALibraryThatIsLentAStreamReachesItsBuffersFromAPeer) {
  const auto Data = upload(*Far, Words{1});
  EXPECT_OK(cuda::getNative(must(Far->createStream())));
  EXPECT_EQ(stepFromNear(Data), CUDA_SUCCESS);
  EXPECT_EQ(download(*Far, Data), Words{4});
}

TEST_F(CUDAPeers, ALibraryThatLendsAStreamReachesItsBuffersFromAPeer) {
  const auto Data = upload(*Far, Words{1});
  EXPECT_OK(cuda::borrowStream(*Far, CU_STREAM_LEGACY));
  EXPECT_EQ(stepFromNear(Data), CUDA_SUCCESS);
  EXPECT_EQ(download(*Far, Data), Words{4});
}

TEST_F(CUDAPeers, PinnedMemoryServesEveryGPU) {
  auto Pinned = must(Near->allocateHostMemory<uint32_t>(1));
  const auto Data = upload(*Far, Words{5});
  EXPECT_OK(Far->synchronousCopyD2H(Data, Pinned.getPointer(), 1));
  EXPECT_EQ(*Pinned.getPointer(), 5U);
}

} // namespace
} // namespace streamexecutor::conformance
