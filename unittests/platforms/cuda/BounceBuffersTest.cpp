//===- BounceBuffersTest.cpp - Small downloads ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Context.h"
#include "platforms/cuda/Fixture.h"

#include <vector>

namespace streamexecutor::conformance {
namespace {

using CUDADownload = CUDATest;

TEST_F(CUDADownload, GivesWhatTheDriversOwnWayGives) {
  constexpr size_t Edge = 64 << 10; // The size of a bounce buffer.
  const auto Data = upload(*Dev, makeSequence<uint8_t>(2 * Edge));
  runOnThreads(4, [&](unsigned Offset) {
    Stream Own = must(Dev->createStream());
    for (const size_t Bytes : {size_t(1), size_t(4097), Edge, Edge + 1}) {
      std::vector<uint8_t> Ours(Bytes + 8, 0xEE), Theirs = Ours;
      const cuda::ContextScope Scope(must(cuda::getNative(*Dev)));
      EXPECT_OK(
          Own.thenCopyD2H(Data.asSlice().slice(Offset), &Ours[Offset], Bytes)
              .blockHostUntilDone());
      EXPECT_OK(Driver.cuMemcpyDtoHAsync(
          &Theirs[Offset], getPointer(Data) + Offset, Bytes, RawStream));
      EXPECT_OK(Driver.cuStreamSynchronize(RawStream));
      EXPECT_EQ(Ours, Theirs);
    }
  });
}

TEST_F(CUDADownload, OneBufferServesOneThreadsDownloads) {
  SKIP_WITHOUT_FAKE();
  const OwnContext Other;
  const Device Fresh = must(cuda::borrowContext(Other.get()));
  const auto Data = upload(Fresh, Words{1});
  getFake()->takeCalls();
  for (int I = 0; I < 10; ++I)
    EXPECT_EQ(download(Fresh, Data), Words{1});
  EXPECT_EQ(getFake()->takeCalls()["cuMemHostAlloc"], 1U);
}

TEST_F(CUDADownload, StaysAsynchronousIfAnyoneHasPinnedTheMemory) {
  const auto Data = upload(*Dev, Words{7});
  Words Host(1);
  ASSERT_OK(Driver.cuMemHostRegister(Host.data(), 4, 0));
  Gate Closed(S);
  S.thenCopyD2H(Data, Host);
  EXPECT_EQ(Host, Words{0});
  Closed.open();
  EXPECT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Host, Words{7});
  EXPECT_OK(Driver.cuMemHostUnregister(Host.data()));
}

TEST_F(CUDADownload, GoesIntoTheProgramsCapture) {
  const auto Data = upload(*Dev, Words{7});
  Words Host(1);
  ASSERT_EQ(SE_DRIVER(cuStreamBeginCapture,
                      10010)(RawStream, CU_STREAM_CAPTURE_MODE_GLOBAL),
            CUDA_SUCCESS);
  EXPECT_OK(S.thenCopyD2H(Data, Host));
  OwnedGraph Captured;
  ASSERT_OK(Captured.create([&](CUgraph *Result) {
    return cuda::check(SE_DRIVER(cuStreamEndCapture, 10000)(RawStream, Result),
                       "cuStreamEndCapture");
  }));
  EXPECT_EQ(Host, Words{0});
  OwnedExecutable Executable;
  ASSERT_OK(Executable.create(Driver.cuGraphInstantiateWithFlags,
                              Captured.get(), 0ULL));
  ASSERT_OK(Driver.cuGraphLaunch(Executable.get(), RawStream));
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(Host, Words{7});
}

} // namespace
} // namespace streamexecutor::conformance
