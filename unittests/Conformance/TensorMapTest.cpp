//===- TensorMapTest.cpp - Making and passing tensor maps -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/GraphFixture.h"

#include <cstring>
#include <future>

namespace streamexecutor::conformance {
namespace {

/// Words, in four rows of 16, of which a box takes the first halves of two.
TensorLayout makeRows() {
  return TensorLayout::tiled(TensorElement::UInt32, {16, 4}, {8, 2});
}

TensorLayout makeImage() {
  return TensorLayout::im2col(TensorElement::Float16, {8, 4, 2, 2}, {-1, -1},
                              {-1, -1}, 8, 16);
}

class TensorMapFixture : public DeviceTest {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped())
      return;
    SKIP_UNLESS(Dev->supports(Capability::TensorMaps));
    Data = allocate<uint32_t>(64);
  }

  /// Encodes \p From through the C API, once \p Change has been made to it.
  Error encode(const TensorLayout &From,
               llvm::function_ref<void(SE_TensorLayout &)> Change) const {
    SE_TensorLayout Layout = From.describe();
    Change(Layout);
    SE_TensorMap Map;
    return toError(
        se_tensor_map_create(toC(*Dev), Data.getAddress(), &Layout, &Map));
  }

  Global<uint32_t> Data;
};

SE_CONFORMANCE_SUITE(TensorMaps, TensorMapFixture);
SE_CONFORMANCE_SUITE(NoTensorMaps, DeviceTest);

TEST_P(NoTensorMaps, AreUnsupported) {
  SKIP_UNLESS(!Dev->supports(Capability::TensorMaps));
  EXPECT_FAILURE(Dev->createTensorMap(allocate<uint32_t>(64), makeRows()),
                 Unsupported, "has no tensor maps", "TensorMapTest.cpp");
}

TEST_P(TensorMaps, AreTheSameFromCAndFromCXX) {
  static_assert(sizeof(TensorMap) == 128 && alignof(TensorMap) == 64);
  SE_TensorLayout Layout = {};
  Layout.StructSize = sizeof(Layout);
  Layout.Element = SE_TENSOR_UINT32;
  Layout.Rank = 2;
  Layout.Extents[0] = 16;
  Layout.Extents[1] = 4;
  Layout.Strides[0] = 64;
  Layout.Box[0] = 8;
  Layout.Box[1] = 2;
  // None of this is read.
  Layout.Box[2] = Layout.Strides[1] = Layout.PixelsPerColumn = 9999;
  SE_TensorMap FromC;
  ASSERT_OK(
      se_tensor_map_create(toC(*Dev), Data.getAddress(), &Layout, &FromC));
  const TensorMap Map = must(Dev->createTensorMap(Data, makeRows()));
  EXPECT_EQ(std::memcmp(&Map, &FromC, sizeof(Map)), 0);
  EXPECT_EQ(Map.Words[0], reinterpret_cast<uintptr_t>(Data.getAddress()));
  EXPECT_OK(Dev->createTensorMap(Data, makeImage()));
}

TEST_P(TensorMaps, ErrorsNameTheFieldAndTheRule) {
#define EXPECT_REFUSED(From, Change, ...)                                      \
  EXPECT_FAILURE(encode(From, [](SE_TensorLayout &L) { Change; }),             \
                 InvalidArgument, __VA_ARGS__)
  const TensorLayout Rows = makeRows(), Image = makeImage();
  EXPECT_REFUSED(Rows, L.StructSize = 8, "struct_size of the layout");
  EXPECT_REFUSED(Rows, L.Mode = 2, "Mode is 2", "0 to 1");
  EXPECT_REFUSED(Rows, L.Element = 13, "Element is 13", "0 to 12");
  EXPECT_REFUSED(Rows, L.Rank = 0, "Rank is 0", "1 to 5");
  EXPECT_REFUSED(Rows, L.Rank = 6, "Rank is 6", "1 to 5");
  EXPECT_REFUSED(Rows, L.Swizzle = 4, "Swizzle is 4");
  EXPECT_REFUSED(Rows, L.L2Promotion = 4, "L2Promotion is 4");
  EXPECT_REFUSED(Rows, L.Fill = SE_FILL_NAN, "Fill is NaN", "integer");
  EXPECT_REFUSED(Rows, L.Interleave = 1, "Rank is 2", "interleaved");
  EXPECT_REFUSED(Rows, L.Extents[1] = 0, "Extents[1] is 0", "1 to 4294967296");
  EXPECT_REFUSED(Rows, L.Extents[1] = 5, "span 320 bytes", "only 256");
  EXPECT_REFUSED(Rows, L.Strides[0] = 40, "Strides[0] is 40", "multiple of 16");
  EXPECT_REFUSED(Rows, L.Strides[0] = 1ULL << 40, "Strides[0]",
                 "1099511627775");
  EXPECT_REFUSED(Rows, L.Box[1] = 257, "Box[1] is 257", "1 to 256");
  EXPECT_REFUSED(Rows, L.Box[0] = 6, "Box[0] is 6", "multiple of 16");
  EXPECT_REFUSED(Rows, (L.Box[0] = 12, L.Swizzle = SE_SWIZZLE_32_BYTES),
                 "Box[0] is 12", "32 of Swizzle");
  EXPECT_REFUSED(Rows, L.ElementStrides[1] = 9, "ElementStrides[1] is 9");
  EXPECT_REFUSED(Rows, L.Box[0] = L.Box[1] = 256, "Box makes a copy of 262144");
  EXPECT_REFUSED(Image, L.Rank = 2, "Rank is 2", "im2col");
  EXPECT_REFUSED(Image, L.LowerCorner[1] = -129, "LowerCorner[1] is -129",
                 "-128 to 127");
  EXPECT_REFUSED(Image, L.UpperCorner[1] = -3, "UpperCorner[1]", "no pixel");
  EXPECT_REFUSED(Image, L.ChannelsPerPixel = 4, "ChannelsPerPixel is 4");
  EXPECT_REFUSED(Image, L.PixelsPerColumn = 1025, "PixelsPerColumn is 1025");
  // Four pixels of 16 bytes, in two groups of channels and two images.
  const TensorLayout Groups =
      TensorLayout::tiled(TensorElement::Float16, {4, 2, 2}, {8, 1, 1})
          .setInterleave(TensorInterleave::Bytes16)
          .setStrides({64, 128});
  EXPECT_OK(Dev->createTensorMap(Data, Groups));
  EXPECT_REFUSED(Groups, L.Extents[0] = 5, "span 272 bytes");
  EXPECT_REFUSED(Groups, L.Box[0] = 4, "Box[0] is 4", "multiple of 16");
  EXPECT_REFUSED(Groups, L.Box[0] = L.Box[2] = 128, "a copy of 262144");
  EXPECT_REFUSED(Groups, (L.Mode = SE_TENSOR_IM2COL, L.UpperCorner[0] = -4),
                 "no pixel of the 4 in Extents[0]");
#undef EXPECT_REFUSED
  EXPECT_FAILURE(Dev->createTensorMap(Data, makeRows().setStrides({64, 256})),
                 InvalidArgument, "Strides has 2 entries", "needs 1",
                 "TensorMapTest.cpp");
}

TEST_P(TensorMaps, CheckTheirMemory) {
  const TensorLayout Line =
      TensorLayout::tiled(TensorElement::UInt32, {8}, {8});
  EXPECT_OK(Dev->createTensorMap(Data.asSlice().slice(4, 8), Line));
  EXPECT_FAILURE(Dev->createTensorMap(Data.asSlice().slice(4, 7), Line),
                 InvalidArgument, "span 32 bytes", "only 28");
  EXPECT_FAILURE(Dev->createTensorMap(Data.asSlice().slice(1), Line),
                 InvalidArgument, "aligned to 16 bytes");
  EXPECT_FAILURE(Dev->createTensorMap(Data.asSlice().slice(60, 8), Line),
                 InvalidArgument, "the tensor");
  EXPECT_FAILURE(Dev->createTensorMap(DevicePointer<int>(nullptr), Line),
                 InvalidArgument, "address is null");
  EXPECT_FAILURE(Dev->createTensorMap(
                     must(getOtherDevice().allocateDeviceMemory<int>(8)), Line),
                 DeviceMismatch, "the tensor belongs to");

  const SE_TensorLayout Layout = Line.describe();
  SE_TensorMap Maps[2];
  EXPECT_FAILURE(
      se_tensor_map_create(toC(*Dev), Data.getAddress(), &Layout,
                           reinterpret_cast<SE_TensorMap *>(&Maps->Words[1])),
      InvalidArgument, "aligned to 64 bytes");
  EXPECT_FAILURE(
      se_tensor_map_create_in_range(toC(*Dev), nullptr, &Layout, Maps),
      InvalidArgument, "the memory is null");
}

/// Each kernel stores a box that is full of one value, at (8, 1).
constexpr const char *StampPTX = R"(
.func store(.reg .u64 %map, .reg .u32 %value) {
  .shared .align 128 .b8 box[64];
  .reg .u32 %at, %t;
  .reg .pred %first;
  mov.u32 %t, %tid.x;
  mov.u32 %at, box;
  mad.lo.u32 %at, %t, 4, %at;
  st.shared.u32 [%at], %value;
  fence.proxy.async;
  bar.sync 0;
  setp.eq.u32 %first, %t, 0;
  @%first cp.async.bulk.tensor.2d.global.shared::cta.bulk_group
      [%map, {8, 1}], [box];
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group 0;
  ret;
}
.entry stamp(.param .u32 value, .param .align 64 .b8 map[128]) {
  .reg .u64 %map;
  .reg .u32 %value;
  ld.param.u32 %value, [value];
  mov.u64 %map, map;
  cvta.param.u64 %map, %map;
  prefetch.tensormap [%map];
  call store, (%map, %value);
}
.entry stampFromMemory(.param .u32 value, .param .u64 map) {
  .reg .u64 %map;
  .reg .u32 %value;
  ld.param.u32 %value, [value];
  ld.param.u64 %map, [map];
  fence.proxy.tensormap::generic.acquire.sys [%map], 128;
  call store, (%map, %value);
})";

class TensorMapCodeFixture : public RunningGraphFixture {
protected:
  void SetUp() override {
    RunningGraphFixture::SetUp();
    if (IsSkipped())
      return;
    SKIP_UNLESS(Dev->supports(Capability::TensorMaps));
    M = must(Dev->loadModule(makePTX(StampPTX, "sm_90", "8.3")));
    Stamp = must(M.getKernel<Kernel<uint32_t, TensorMap>>("stamp"));
  }

  static Words getStamped(uint32_t Value) {
    Words Result(64);
    for (const int Row : {1, 2})
      std::fill_n(&Result[Row * 16 + 8], 8, Value);
    return Result;
  }

  /// \p Launch is given a map and a value. A synchronous copy must then wait
  /// for its work, which shows that the launch counted as a use of the buffer.
  void expectUse(llvm::function_ref<void(TensorMap &, uint32_t)> Launch) {
    // Later rounds of a replay patch the first.
    for (uint32_t Value = 1; Value <= 3; ++Value) {
      const auto Data = upload(Words(64));
      TensorMap Map = must(Dev->createTensorMap(Data, makeRows()));
      // A driver may load a kernel only when no work is held up.
      Launch(Map, 0);
      ASSERT_OK(S.blockHostUntilDone());
      std::future<Words> Seen;
      Gate Held(S);
      Launch(Map, Value);
      Seen = std::async(std::launch::async, [&] { return download(Data); });
      EXPECT_EQ(Seen.wait_for(TimeToOvertake), std::future_status::timeout);
      Held.open();
      EXPECT_EQ(Seen.get(), getStamped(Value));
      ASSERT_OK(S.blockHostUntilDone());
    }
  }

  /// Does that on the stream itself, and in a replay.
  void expectUseAndReplay(
      llvm::function_ref<void(Stream &, TensorMap &, uint32_t)> Launch) {
    expectUse([&](TensorMap &Map, uint32_t Value) { Launch(S, Map, Value); });
    expectUse([&](TensorMap &Map, uint32_t Value) {
      S.thenReplay(G, [&](Stream &Body) { Launch(Body, Map, Value); });
    });
  }

  Module M;
  Kernel<uint32_t, TensorMap> Stamp;
};

SE_CONFORMANCE_SUITE(TensorMapCode, TensorMapCodeFixture);

TEST_P(TensorMapCode, ATypedLaunchUsesTheBuffer) {
  expectUseAndReplay([&](Stream &On, TensorMap &Map, uint32_t Value) {
    On.thenLaunch(16, 1, Stamp, Value, Map);
  });
}

TEST_P(TensorMapCode, ADynamicLaunchUsesTheBuffer) {
  const DynamicKernel K = must(M.getKernel("stamp"));
  expectUseAndReplay([&](Stream &On, TensorMap &Map, uint32_t Value) {
    On.thenLaunch(16, 1, K, KernelArgumentList().add(Value).add(Map));
  });
}

TEST_P(TensorMapCode, ALaunchFromCUsesTheBuffer) {
  expectUseAndReplay([&](Stream &On, TensorMap &Map, uint32_t Value) {
    const se_launch_config Config = {
        sizeof(Config), {1, 1, 1}, {16, 1, 1}, 0, 0, {0, 0, 0}, 0, 0, {}};
    void *Parameters[] = {&Value, &Map};
    EXPECT_OK(se_launch(toC(On), toC(Stamp), &Config, Parameters, 2));
  });
}

TEST_P(TensorMapCode, AMapMayLieInDeviceMemory) {
  const auto Data = upload(Words(64));
  const auto Maps =
      upload<TensorMap>({must(Dev->createTensorMap(Data, makeRows()))});
  ASSERT_OK(S.thenLaunch(16, 1, must(M.getKernel("stampFromMemory")), 7, Maps)
                .blockHostUntilDone());
  EXPECT_EQ(download(Data), getStamped(7));
}

TEST_P(TensorMapCode, ATensorCopyOrdersAgainstEverything) {
  const TensorMap Map = must(Dev->createTensorMap(A, makeRows()));
  EXPECT_TRUE(ordersAgainstEverything(
      [&](Stream &Body) { Body.thenLaunch(16, 1, Stamp, 1, Map); }));
  const auto Maps = upload<TensorMap>({Map});
  const DynamicKernel K = must(M.getKernel("stampFromMemory"));
  EXPECT_TRUE(ordersAgainstEverything(
      [&](Stream &Body) { Body.thenLaunch(16, 1, K, 1, Maps); }));
}

} // namespace
} // namespace streamexecutor::conformance
