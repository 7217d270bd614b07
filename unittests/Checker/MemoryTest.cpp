//===- MemoryTest.cpp - Findings about one command's memory ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Fixture.h"

#include <sys/mman.h>

namespace streamexecutor::conformance {
namespace {

TEST_F(OnDryRun, HostMemoryMayChangeOnlyAfterTheWait) {
  EXPECT_OK(A.thenCopyH2D(Host, X).blockHostUntilDone());
  ++Host[3];
  const unsigned Line = __LINE__;
  A.thenCopyH2D(Host, X);
  ++Host[3];
  EXPECT_OK(B.blockHostUntilDone());
  EXPECT_FINDING("host-changed: the 64 bytes", at(Line + 1));
}

TEST_F(OnHost, WorkInStreamOrderMayChangeHostMemory) {
  A.thenCopyH2D(Host, X).thenFill(X, 1).thenCopyD2H(X, Host);
  EXPECT_OK(A.thenCopyH2D(Host, Y).blockHostUntilDone());
  A.thenCopyH2D(Host, X).thenCallback([&] { Host = {}; });
  EXPECT_OK(A.blockHostUntilDone());
}

TEST_F(OnDryRun, OnlyTheRowsOfAStridedUploadAreWatched) {
  const CopyShape Columns({2, 4, 1}, {4, 0}, {2, 0});
  A.thenCopyH2D(Host, X, Columns);
  ++Host[6];
  EXPECT_OK(A.blockHostUntilDone());
  A.thenCopyH2D(Host, X, Columns);
  ++Host[5];
  EXPECT_FINDING("host-changed");
}

TEST_F(OnDryRun, UnmappedHostMemoryIsAFindingAndNoCrash) {
  void *Page =
      mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  A.thenCopyH2D(static_cast<const int *>(Page), X, 16);
  mprotect(Page, 4096, PROT_NONE);
  EXPECT_FINDING("host-changed", "unmapped");
  munmap(Page, 4096);
}

TEST_F(OnDryRun, UnwrittenBytesAreCarriedThroughCopies) {
  const unsigned Line = __LINE__;
  const Ints Copied = must(A.allocate<int>(16));
  const Ints Half = must(A.allocate<int>(16));
  A.thenFill(Half.asSlice().slice(0, 8), 1).thenCopyD2D(Half, Copied);
  EXPECT_OK(A.thenCopyD2H(Copied, Host, 8).blockHostUntilDone());
  A.thenCopyD2H(Copied, Host);
  EXPECT_FINDING("unwritten-download", "bytes 32 to 63", at(Line + 1));
}

TEST_F(OnDryRun, CachedAndScratchMemoryStartsUnwritten) {
  A.thenFill(must(A.allocate<int>(16)), 1);
  A.thenCopyD2H(must(A.allocate<int>(16)), Host);
  EXPECT_FINDING("unwritten-download");

  Graph G;
  for (const bool Fills : {true, false}) {
    A.thenReplay(G, [&](Stream &Body) {
      const Ints Scratch = must(Body.allocate<int>(16));
      (Fills ? Body.thenFill(Scratch, 1) : Body).thenCopyD2H(Scratch, Host);
    });
    EXPECT_EQ(llvm::errorToBool(Dev.blockHostUntilDone()), !Fills);
  }
}

TEST_F(OnDryRun, AKernelWritesOnlyWhatItsCodeShows) {
  using Floats = GlobalDeviceMemory<float>;
  const Floats In = must(A.allocate<float>(16)),
               Out = must(A.allocate<float>(16));
  std::vector<float> Values(16);
  A.thenLaunch(1, 1, loadMove<Kernel<Floats, Floats>>(), Out, In);
  EXPECT_OK(Dev.synchronousCopyD2H(Out, Values));
  EXPECT_FAILURE(Dev.synchronousCopyD2H(In, Values), Hazard, "unwritten");
}

TEST_F(OnHost, MemoryWhoseAddressIsKnownMayHaveBeenWritten) {
  const Ints Plain = must(A.allocate<int>(16));
  std::fill_n(Plain.getAddress(), 16, 1);
  download(Dev, Plain);
  download(Dev, must(Dev.allocateManagedMemory<int>(16)));
}

TEST_F(OnDryRun, OrdinaryMemoryIsOnTheWrongDevice) {
  std::vector<float> Ordinary(16), Pinned(16);
  const auto Registration = must(Dev.registerHostMemory<float>(Pinned));
  const auto Own = makeZeros<float>();
  const auto Move = loadMove<Kernel<float *, float *>>();
  A.thenLaunch(1, 1, Move, Own.getAddress(), Pinned.data());
  A.thenLaunch(1, 1, Move, Own.getAddress() + 16, nullptr);
  EXPECT_OK(A.blockHostUntilDone());

  A.thenLaunch(1, 1, Move, Own.getAddress(), Ordinary.data());
  EXPECT_FINDING("wrong-device: argument 1 of thenLaunch", "ordinary host");
  A.thenFill(DevicePointer<int>(Host.data(), 16), 0);
  EXPECT_FINDING("wrong-device: the destination of thenFill");
}

TEST_F(OnHost, ARawPointerMayLeadOnlyToAPeer) {
  const Device Near = openDevice("host", 1);
  Stream S = must(Near.createStream());
  const auto K = must(
      Near.createKernel<Kernel<int *>>(MultiKernelLoaderSpec().addHostKernel(
          "k", [](const HostBlock &, int *) {})));
  S.thenLaunch(1, 1, K, X.getAddress());
  EXPECT_FAILURE(Near.blockHostUntilDone(), Hazard, "wrong-device",
                 "memory of host device 0");
  must(S.enablePeerAccess(Dev));
  EXPECT_OK(S.thenLaunch(1, 1, K, X.getAddress()).blockHostUntilDone());
}

TEST_F(OnDryRun, ElementsMustSuitTheCode) {
  using Bytes = GlobalDeviceMemory<char>;
  const Bytes Raw = makeZeros<char>();
  A.thenLaunch(1, 1, loadMove<Kernel<Bytes, Bytes>>(), Raw, Raw);
  EXPECT_OK(A.blockHostUntilDone());
  A.thenLaunch(1, 1, loadMove<Kernel<Bytes, Ints>>(), Raw, X);
  EXPECT_FINDING("element-type: in thenLaunch of move", "argument 1 holds");
}

} // namespace
} // namespace streamexecutor::conformance
