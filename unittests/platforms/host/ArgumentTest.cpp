//===- ArgumentTest.cpp - The copies that a queued launch keeps -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"

#include <cstdint>
#include <utility>
#include <vector>

namespace streamexecutor::conformance {
namespace {

TEST(HostArguments, KeepTheirValuesAndAlignmentWhileQueued) {
  struct alignas(256) Aligned {
    int Values[1024];
  };
  const Device Dev =
      must(must(PlatformManager::getPlatformByName("host"))->getDevice(0));
  MultiKernelLoaderSpec Spec;
  Spec.addHostKernel("k", [](const HostBlock &, uint8_t Index,
                             llvm::MutableArrayRef<int> Tile,
                             const Aligned &Table, int *Out) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(&Table) % alignof(Aligned), 0U);
    EXPECT_EQ(Tile.size(), size_t(Index));
    Out[Index] = Table.Values[1023];
  });
  const auto K =
      must(Dev.createKernel<Kernel<uint8_t, Shared<int>, Aligned, Global<int>>>(
          Spec));
  const auto Out = upload(Dev, std::vector<int>(100));
  Stream S = must(Dev.createStream());
  Gate Blocked(S);
  Aligned Table = {};
  for (uint8_t I = 0; I < 100; ++I, ++Table.Values[1023])
    S.thenLaunch(1, 1, K, I, Shared<int>::makeFromElementCount(I), Table, Out);
  Blocked.open();
  ASSERT_OK(S.blockHostUntilDone());
  EXPECT_EQ(download(Dev, Out), makeSequence<int>(100));
}

} // namespace
} // namespace streamexecutor::conformance
