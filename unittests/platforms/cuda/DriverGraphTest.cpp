//===- DriverGraphTest.cpp - What the driver's graphs do ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"

namespace streamexecutor::conformance {
namespace {

class CUDADriverGraph : public CUDATest {
protected:
  void SetUp() override {
    CUDATest::SetUp();
    if (IsSkipped())
      return;
    Data = upload(*Dev, Words(1024));
    must(Source.create(Driver.cuGraphCreate, 0U));
  }

  CUDA_MEMSET_NODE_PARAMS makeFill(uint32_t Value, size_t Width = 1,
                                   size_t Height = 1) const {
    return {getPointer(Data), 1024, Value, 4, Width, Height};
  }
  CUgraphNode add(const CUDA_MEMSET_NODE_PARAMS &Fill) {
    CUgraphNode Node = nullptr;
    must(Driver.cuGraphAddMemsetNode(&Node, Source.get(), nullptr, 0, &Fill,
                                     getCurrentContext()));
    return Node;
  }
  CUgraphNode add(const CUDA_KERNEL_NODE_PARAMS &Launch) {
    CUgraphNode Node = nullptr;
    must(Driver.cuGraphAddKernelNode(&Node, Source.get(), nullptr, 0, &Launch));
    return Node;
  }
  static CUDA_KERNEL_NODE_PARAMS makeLaunch(CUfunction Function,
                                            unsigned Blocks) {
    return {Function, Blocks, 1,       1,       1,       1,
            1,        0,      nullptr, nullptr, nullptr, nullptr};
  }
  CUresult addEdge(CUgraphNode From, CUgraphNode To,
                   const CUgraphEdgeData *Edge = nullptr) {
    return Driver.cuGraphAddDependencies.Raw(Source.get(), &From, &To, Edge, 1);
  }
  Error instantiate() {
    return Executable.create(Driver.cuGraphInstantiateWithFlags, Source.get(),
                             0ULL);
  }
  CUresult run() {
    must(Driver.cuGraphLaunch(Executable.get(), RawStream));
    return Driver.cuStreamSynchronize.Raw(RawStream);
  }

  /// Runs a download whose memory was unpinned after its node was made.
  CUresult runUnpinned(bool PinsAgain, bool Updates) {
    Words Host(1024);
    must(Driver.cuMemHostRegister(Host.data(), 4096, 0));
    const CUDA_MEMCPY3D Copy = makeRawCopy(
        SE_COPY_DEVICE_TO_HOST, must(cuda::getNative(Data)), Host.data(), 4096);
    CUgraphNode Node = nullptr;
    must(Driver.cuGraphAddMemcpyNode(&Node, Source.get(), nullptr, 0, &Copy,
                                     getCurrentContext()));
    must(instantiate());
    must(Driver.cuMemHostUnregister(Host.data()));
    if (PinsAgain)
      must(Driver.cuMemHostRegister(Host.data(), 4096, 0));
    if (Updates)
      must(Driver.cuGraphExecMemcpyNodeSetParams(Executable.get(), Node, &Copy,
                                                 getCurrentContext()));
    const CUresult Result = run();
    if (PinsAgain)
      Driver.cuMemHostUnregister.Raw(Host.data());
    return Result;
  }

  Global<uint32_t> Data;
  OwnedGraph Source;
  OwnedExecutable Executable;
};

#define SKIP_WITHOUT_EDGES()                                                   \
  if (!Driver.cuGraphAddDependencies)                                          \
  GTEST_SKIP() << "it needs a driver for CUDA 12.3"

TEST_F(CUDADriverGraph, EdgesGiveTheOrder) {
  SKIP_WITHOUT_EDGES();
  CUgraphNode Middle = add(makeFill(2, 2)), Last = add(makeFill(3, 1)),
              First = add(makeFill(1, 3));
  ASSERT_EQ(addEdge(First, Middle), CUDA_SUCCESS);
  ASSERT_EQ(addEdge(Middle, Last), CUDA_SUCCESS);
  ASSERT_OK(instantiate());
  ASSERT_EQ(run(), CUDA_SUCCESS);
  EXPECT_EQ(download(*Dev, Data.asSlice().slice(0, 3)), (Words{3, 2, 1}));
}

TEST_F(CUDADriverGraph, TheFakeExposesAMissingEdge) {
  SKIP_WITHOUT_FAKE();
  add(makeFill(1));
  add(makeFill(2));
  ASSERT_OK(instantiate());
  ASSERT_EQ(run(), CUDA_SUCCESS);
  EXPECT_EQ(download(*Dev, Data)[0], 1U);
}

TEST_F(CUDADriverGraph, RefusesBadEdges) {
  SKIP_WITHOUT_EDGES();
  CUgraphNode Fill = add(makeFill(1)),
              Launch = add(makeLaunch(loadRaw("nothing"), 1));
  CUgraphEdgeData Programmatic = {};
  Programmatic.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
  Programmatic.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  EXPECT_EQ(addEdge(Fill, Launch, &Programmatic), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(addEdge(Launch, Fill, &Programmatic), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(addEdge(Fill, Launch), CUDA_SUCCESS);
  EXPECT_EQ(addEdge(Fill, Launch), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(addEdge(Launch, Fill), CUDA_SUCCESS);
  EXPECT_FAILURE(instantiate(), InvalidArgument, "cuGraphInstantiate");
}

TEST_F(CUDADriverGraph, AttributesAreCheckedAsInALaunch) {
  if (!Dev->getProperties().MaxBlocksPerCluster)
    GTEST_SKIP() << "it needs clusters";
  CUfunction Function = loadRaw("nothing");
  auto Expect = [&](CUresult Result, unsigned Blocks,
                    CUlaunchAttribute Attribute) {
    const CUlaunchConfig Config = {Blocks, 1, 1,         1,          1,
                                   1,      0, RawStream, &Attribute, 1};
    EXPECT_EQ(Driver.cuLaunchKernelEx.Raw(&Config, Function, nullptr, nullptr),
              Result);
    EXPECT_EQ(
        Driver.cuGraphKernelNodeSetAttribute.Raw(
            add(makeLaunch(Function, Blocks)), Attribute.id, &Attribute.value),
        Result);
  };
  CUlaunchAttribute Cluster = {}, Cooperative = {}, Carveout = {};
  Cluster.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  Cluster.value.clusterDim = {2, 1, 1};
  Expect(CUDA_SUCCESS, 4, Cluster);
  Expect(CUDA_ERROR_INVALID_CLUSTER_SIZE, 3, Cluster);
  Cluster.value.clusterDim.x = 16;
  Expect(CUDA_ERROR_INVALID_CLUSTER_SIZE, 16, Cluster);
  Cooperative.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  Cooperative.value.cooperative = 1;
  Expect(CUDA_SUCCESS, 2, Cooperative);
  Expect(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, 60000, Cooperative);
  Carveout.id = CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
  Carveout.value.sharedMemCarveout = 101;
  Expect(CUDA_ERROR_INVALID_VALUE, 1, Carveout);
}

TEST_F(CUDADriverGraph, AnUpdateKeepsTheNodesAttributes) {
  CUDA_KERNEL_NODE_PARAMS Launch = makeLaunch(loadRaw("nothing"), 2);
  CUgraphNode Node = add(Launch);
  CUlaunchAttributeValue On = {};
  On.cooperative = 1;
  EXPECT_EQ(
      Driver.cuGraphKernelNodeSetAttribute.Raw(
          Node, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, &On),
      CUDA_ERROR_INVALID_VALUE);
  ASSERT_OK(Driver.cuGraphKernelNodeSetAttribute(
      Node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &On));
  ASSERT_OK(instantiate());
  Launch.gridDimX = 60000;
  EXPECT_EQ(Driver.cuGraphExecKernelNodeSetParams.Raw(Executable.get(), Node,
                                                      &Launch),
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

TEST_F(CUDADriverGraph, RefusesSomeUpdatesOfAMemset) {
  CUgraphNode Row = add(makeFill(1, 8)), Box = add(makeFill(1, 8, 2));
  ASSERT_OK(instantiate());
  auto Update = [&](CUgraphNode Node, const CUDA_MEMSET_NODE_PARAMS &Fill) {
    return Driver.cuGraphExecMemsetNodeSetParams.Raw(
        Executable.get(), Node, &Fill, getCurrentContext());
  };
  EXPECT_EQ(Update(Row, makeFill(2, 8)), CUDA_SUCCESS);
  EXPECT_EQ(Update(Row, makeFill(2, 0)), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(Update(Row, makeFill(2, 8, 2)), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(Update(Box, makeFill(2, 4, 2)), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(Update(Box, makeFill(2, 8, 3)), CUDA_ERROR_INVALID_VALUE);
  // A driver may refuse a longer row, and the old fake does.
  if (getFake()) {
    EXPECT_EQ(Update(Row, makeFill(2, 16)) != CUDA_SUCCESS,
              Driver.Version < 12040);
  }
}

TEST_F(CUDADriverGraph, ACopyOfUnpinnedMemoryLosesTheDevice) {
  for (const bool PinsAgain : {false, true})
    expectInChild(CUDA_ERROR_LAUNCH_FAILED,
                  [&] { return runUnpinned(PinsAgain, /*Updates=*/false); });
}

TEST_F(CUDADriverGraph, AnUpdateSavesACopyOfUnpinnedMemory) {
  EXPECT_EQ(runUnpinned(/*PinsAgain=*/false, /*Updates=*/true), CUDA_SUCCESS);
}

TEST_F(CUDADriverGraph, AnUpdateSavesACopyOfMemoryPinnedAgain) {
  EXPECT_EQ(runUnpinned(/*PinsAgain=*/true, /*Updates=*/true), CUDA_SUCCESS);
}

} // namespace
} // namespace streamexecutor::conformance
