//===- MemoryTest.cpp - Allocations, copies, registrations and maps -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "MLIR/Fixture.h"
#include "streamexecutor-c/TensorMap.h"

#include <cstring>
#include <sys/mman.h>

namespace streamexecutor::mgpu {
namespace {

struct Matrix {
  void *Allocated, *Aligned;
  int64_t Offset, Sizes[2], Strides[2];
};

TEST_F(MLIR, OrdinaryMemoryIsFreeOnceItsCopyReturns) {
  uint32_t *Data = upload(makeWords(Many)), *Other = upload(Words(4));
  void *On = mgpuStreamCreate();
  keepBusy(On, Data);
  Words Source = {5, 6, 7, 8};
  mgpuMemcpy(Other, Source.data(), 16, On);
  Source.assign(4, 0);
  keepBusy(On, Data);
  EXPECT_EQ(download(Other, 4, On), Words({5, 6, 7, 8}));
  mgpuStreamDestroy(On);
}

TEST_F(MLIR, FillsAndCopiesTakePartsOfAnAllocation) {
  uint32_t *Data = upload(Words(6));
  mgpuMemset32(Data + 1, 0xAABBCCDD, 2, nullptr);
  mgpuMemset16(Data + 3, 0x1234, 3, nullptr);
  mgpuMemcpy(Data + 5, Data + 1, 4, nullptr);
  EXPECT_EQ(download(Data, 6),
            Words({0, 0xAABBCCDD, 0xAABBCCDD, 0x12341234, 0x1234, 0xAABBCCDD}));
}

TEST_F(MLIR, TheHostAndKernelsShareManagedMemory) {
  auto *Data = static_cast<uint32_t *>(mgpuMemAlloc(4, nullptr, true));
  *Data = 5;
  mgpuMemHostRegister(Data, 4);
  stepAndWait(Module, Data, 1, 2);
  mgpuMemHostUnregister(Data);
  EXPECT_EQ(*Data, 17U);
  mgpuMemFree(Data, nullptr);
}

TEST_F(MLIR, FreeingAndUnregisteringWaitForAllStreams) {
  Words Data = makeWords(Many);
  void *On = mgpuStreamCreate(), *Unrelated = mgpuMemAlloc(4, On, false);
  mgpuMemHostRegister(Data.data(), Many * sizeof(uint32_t));
  Words Wanted = afterSteps(makeWords(Many), keepBusy(On, Data.data()));
  mgpuMemFree(Unrelated, nullptr);
  EXPECT_EQ(Data, Wanted);
  Wanted = afterSteps(Wanted, makeWords(8));
  keepBusy(On, Data.data());
  mgpuMemHostUnregister(Data.data());
  EXPECT_EQ(Data, Wanted);
  mgpuStreamDestroy(On);
}

TEST_F(MLIR, RegisteredViewsMayOverlapAndHaveGaps) {
  Words Data = makeWords(100);
  // These span words 10 to 52, and 40 to 99, and then word 0, and nothing.
  const Matrix Strided = {nullptr, Data.data(), 10, {5, 3}, {10, 1}},
               Backwards = {nullptr, Data.data(), 90, {6, 10}, {-10, 1}},
               Scalar = {nullptr, Data.data(), 0, {}, {}},
               Empty = {nullptr, nullptr, 0, {3, 0}, {1, 1}};
  for (const Matrix *View : {&Strided, &Backwards, &Strided, &Empty})
    mgpuMemHostRegisterMemRef(2, View, 4);
  mgpuMemHostRegisterMemRef(0, &Scalar, 4);
  stepAndWait(Module, Data.data(), 1, 1);
  mgpuMemHostUnregisterMemRef(0, &Scalar, 4);
  stepAndWait(Module, &Data[10], 30, 1);
  for (const Matrix *View : {&Strided, &Empty, &Strided})
    mgpuMemHostUnregisterMemRef(2, View, 4);
  stepAndWait(Module, &Data[40], 60, 1);
  mgpuMemHostUnregisterMemRef(2, &Backwards, 4);
  Words Wanted = afterSteps(makeWords(100), {1});
  std::iota(&Wanted[1], &Wanted[10], 2);
  EXPECT_EQ(Data, Wanted);

  collectErrors();
  mgpuMemHostUnregisterMemRef(2, &Strided, 4);
  expectErrors({"no registered memory starts at"});
}

TEST_F(MLIR, NewPagesAtARegisteredAddressArePinnedAfresh) {
  void *Pages = nullptr;
  for (const uint32_t Value : {1, 2}) {
    Pages = mmap(Pages, 4096, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | (Pages ? MAP_FIXED : 0), -1, 0);
    ASSERT_NE(Pages, MAP_FAILED);
    if (getFake())
      getFake()->takeCalls();
    mgpuMemHostRegister(Pages, 4096);
    EXPECT_TRUE(!getFake() || getFake()->takeCalls()["cuMemHostRegister"]);
    stepAndWait(Module, Pages, 1, Value);
    EXPECT_EQ(*static_cast<uint32_t *>(Pages), Value);
  }
  mgpuMemHostUnregister(Pages);
  mgpuMemHostUnregister(Pages);
  munmap(Pages, 4096);
}

TEST_F(MLIR, AMemRefGivesTheTensorMapOfItsView) {
  uint32_t *Data = upload(Words(64 * 32));
  const Matrix View = {Data, Data, 2 * 32 + 4, {20, 24}, {32, 1}};
  const int64_t Box[] = {2, 8};
  void *OnDevice = mgpuTensorMapEncodeTiledMemref(
      2, &View, SE_TENSOR_INT32, 0, SE_SWIZZLE_32_BYTES, 1, 0, Box);

  SE_TensorLayout Layout = {};
  Layout.StructSize = sizeof(Layout);
  Layout.Element = SE_TENSOR_INT32;
  Layout.Rank = 2;
  Layout.Extents[0] = 24;
  Layout.Extents[1] = 20;
  Layout.Strides[0] = 128;
  Layout.Box[0] = 8;
  Layout.Box[1] = 2;
  Layout.ElementStrides[0] = Layout.ElementStrides[1] = 1;
  Layout.Swizzle = SE_SWIZZLE_32_BYTES;
  Layout.L2Promotion = SE_PROMOTE_64_BYTES;
  se_device *Device = nullptr;
  SE_TensorMap Wanted;
  ASSERT_FALSE(se_device_open(std::getenv("SE_PLATFORM"), 0, &Device));
  ASSERT_FALSE(se_tensor_map_create(Device, Data + 68, &Layout, &Wanted));
  se_device_release(Device);
  Words OnHost(32);
  mgpuTensorMapEncodeTiled(OnHost.data(), SE_TENSOR_INT32, 2, Data + 68,
                           Layout.Extents, Layout.Strides, Layout.Box,
                           Layout.ElementStrides, 0, SE_SWIZZLE_32_BYTES, 1, 0);
  EXPECT_EQ(std::memcmp(OnHost.data(), &Wanted, sizeof(Wanted)), 0);
  EXPECT_EQ(download(OnDevice, 32), OnHost);
  mgpuMemFree(OnDevice, nullptr);
}

TEST_F(MLIR, WrongMemoryIsAnError) {
  uint32_t *Data = upload(Words(64));
  const Matrix Transposed = {Data, Data, 0, {8, 8}, {1, 8}},
               Dense = {Data, Data, 0, {8, 8}, {8, 1}},
               Huge = {Data, Data, 0, {INT64_MAX, 8}, {8, 1}};
  const int64_t Box[] = {4, 4}, Wrapping[] = {(int64_t(1) << 32) + 4, 4};
  EXPECT_FALSE(mgpuMemAlloc(0, nullptr, false));
  collectErrors();
  EXPECT_FALSE(mgpuMemAlloc(uint64_t(1) << 60, nullptr, false));
  mgpuMemFree(Data + 1, nullptr);
  download(Data + 1, 64);
  mgpuMemset32(Data, 1, 65, nullptr);
  mgpuMemHostRegisterMemRef(2, &Huge, 4);
  mgpuTensorMapEncodeTiledMemref(6, &Dense, 3, 0, 0, 0, 0, Box);
  mgpuTensorMapEncodeTiledMemref(2, &Transposed, 3, 0, 0, 0, 0, Box);
  mgpuTensorMapEncodeTiledMemref(2, &Dense, 3, 0, 0, 0, 0, Wrapping);
  expectErrors({"mgpuMemAlloc", "out of memory", "not what mgpuMemAlloc gave",
                "mgpuMemcpy", "mgpuMemset32", "overflow", "rank is 6",
                "last stride is 8", "4294967300"});
  EXPECT_EQ(download(Data, 64), Words(64));
}

} // namespace
} // namespace streamexecutor::mgpu
