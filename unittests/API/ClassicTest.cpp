//===- ClassicTest.cpp - The classic API's plain types --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Testing.h"
#include "streamexecutor/platforms/host/HostPlatformDevice.h"

namespace streamexecutor::conformance {
namespace {

class Classic : public testing::Test {
protected:
  streamexecutor::host::HostPlatformDevice Backend;
  Device Dev{&Backend};
};

TEST_F(Classic, ArgumentPack) {
  const auto Global = must(Dev.allocateDeviceMemory<int>(3));
  const auto Shared = SharedDeviceMemory<double>::makeFromElementCount(5);
  const short Value = 1;
  const auto Pack = make_kernel_argument_pack(Value, Shared, &Global);
  const PackedKernelArgumentArrayBase &Base = Pack;
  auto Describe = [&](size_t I) {
    return std::tuple(Base.getAddress(I), Base.getSize(I), Base.getType(I));
  };
  EXPECT_EQ(Base.getArgumentCount(), 3U);
  EXPECT_EQ(Base.getSharedCount(), 1U);
  EXPECT_EQ(Describe(0), std::tuple(&Value, 2U, KernelArgumentType::VALUE));
  EXPECT_EQ(Describe(1),
            std::tuple(nullptr, 40U, KernelArgumentType::SHARED_DEVICE_MEMORY));
  EXPECT_EQ(Describe(2), std::tuple(Global.getHandleAddress(), sizeof(void *),
                                    KernelArgumentType::GLOBAL_DEVICE_MEMORY));
  EXPECT_EQ(make_kernel_argument_pack().getArgumentCount(), 0U);
}

TEST_F(Classic, NewestTextThatIsNotAbove) {
  MultiKernelLoaderSpec Spec;
  EXPECT_FALSE(Spec.hasCUDAPTXInMemory());
  Spec.addCUDAPTXInMemory(
          "k", {{{5, 0}, "five"}, {{3, 5}, "three"}, {{7, 0}, "seven"}})
      .addOpenCLTextInMemory("c", "text");
  EXPECT_STREQ(Spec.getCUDAPTXInMemory().getCode(6, 1), "five");
  EXPECT_STREQ(Spec.getCUDAPTXInMemory().getCode(3, 5), "three");
  EXPECT_EQ(Spec.getCUDAPTXInMemory().getCode(3, 0), nullptr);
  EXPECT_EQ(Spec.getOpenCLTextInMemory().getKernelName(), "c");
}

TEST_F(Classic, Slices) {
  const auto Memory = must(Dev.allocateDeviceMemory<int>(10));
  const GlobalDeviceMemorySlice<int> Part =
      Memory.asSlice().slice(2).drop_back(1).slice(1, 4);
  EXPECT_EQ(std::tuple(Part.getElementOffset(), Part.getElementCount(),
                       Part.getByteCount()),
            std::tuple(3U, 4U, 16U));
}

TEST_F(Classic, HostFunctionRunsOnce) {
  MultiKernelLoaderSpec Spec;
  Spec.addHostFunction("_Z3setiPi", [](const void *const *Arguments) {
    **static_cast<int *const *>(Arguments[1]) =
        *static_cast<const int *>(Arguments[0]);
  });
  const auto K =
      must(Dev.createKernel<Kernel<int, GlobalDeviceMemory<int>>>(Spec));
  EXPECT_EQ(K.getDemangledName(), "set(int, int*)");
  const auto Out = must(Dev.allocateDeviceMemory<int>(1));
  Stream S = must(Dev.createStream());
  EXPECT_FAILURE(S.thenLaunch(1, 2, K, 1, Out), InvalidArgument, "2x1x1");
  EXPECT_OK(S.thenLaunch(1, 1, K, 6, Out));
  EXPECT_EQ(download(Dev, Out)[0], 6);
}

TEST_F(Classic, SharedArgumentsLieBackToBack) {
  MultiKernelLoaderSpec Spec;
  Spec.addHostKernel("k", [](const HostBlock &, llvm::MutableArrayRef<int> A,
                             ptrdiff_t *Out, llvm::ArrayRef<int> B) {
    Out[0] = B.data() - A.data();
    Out[1] = static_cast<ptrdiff_t>(B.size());
  });
  using Ints = SharedDeviceMemory<int>;
  const auto K =
      must(Dev.createKernel<Kernel<Ints, GlobalDeviceMemory<ptrdiff_t>, Ints>>(
          Spec));
  const auto Out = must(Dev.allocateDeviceMemory<ptrdiff_t>(2));
  EXPECT_OK(must(Dev.createStream())
                .thenLaunch(1, 1, K, Ints::makeFromElementCount(3), Out,
                            Ints::makeFromElementCount(5)));
  EXPECT_EQ(download(Dev, Out), (std::vector<ptrdiff_t>{3, 5}));
}

TEST(ClassicError, MessagesAndDeath) {
  EXPECT_EQ(consumeAndGetMessage(make_error("went wrong")), "went wrong");
  EXPECT_EQ(consumeAndGetMessage(Error::success()), "success");
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(getOrDie(Expected<int>(make_error("no value"))),
              testing::ExitedWithCode(1), "no value");
}

} // namespace
} // namespace streamexecutor::conformance
