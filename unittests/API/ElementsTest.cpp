//===- ElementsTest.cpp - What buffers hold, and what may be an argument --===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "Image/SourceTypes.h"

namespace streamexecutor::conformance {
namespace {

class Elements : public testing::Test {
protected:
  const Device Dev =
      must(must(PlatformManager::getPlatformByName("dry-run"))->getDevice(0));
  Stream S = must(Dev.createStream());
  /// k(float *, const __half *, int)
  const Module M = must(Dev.loadModule(makePTX(
      ".entry _Z1kPfPK6__halfi(.param .u64 a, .param .u64 b, .param .u32 n) { "
      "ret; }\n"
      ".entry plain(.param .u64 a, .param .align 4 .b8 b[8]) { ret; }")));
};

TEST_F(Elements, ATypedKernelLoadsAndMayThenBeChecked) {
  using Shared = SharedDeviceMemory<double>;
  EXPECT_OK(
      must(M.getKernel<Kernel<Shared, Global<float>, Global<uint16_t>, int>>(
               "k"))
          .checkElements());
  EXPECT_OK(
      must(M.getKernel<Kernel<Global<char>, Global<const void>, int>>("k"))
          .checkElements());
  EXPECT_FAILURE(
      must(M.getKernel<Kernel<Shared, Global<float>, const float *, int>>("k"))
          .checkElements(),
      InvalidArgument, "argument 2 holds float32",
      "parameter 1 points to float16");
  EXPECT_OK(must(M.getKernel<Kernel<Global<double>, AnyValue<8>>>("plain"))
                .checkElements());
}

TEST_F(Elements, RolesComeFromTheNameAndTheCode) {
  const Module Code = must(Dev.loadModule(makePTX(R"(
    .entry _Z1kPKfPvjf(.param .u64 a, .param .u64 b, .param .u32 c, .param .b32 d) {
      .reg .b64 %a, %b; .reg .f64 %f;
      ld.param.u64 %a, [a]; ld.param.u64 %b, [b];
      st.global.f64 [%a], %f; st.global.f64 [%b], %f;
    }
    .entry plain(.param .u64 a, .param .u64 b, .param .u32 c, .param .b32 d) {
      .reg .b64 %a, %b; .reg .f64 %f; .reg .b32 %r;
      ld.param.u64 %a, [a]; ld.param.u64 %b, [b];
      ld.global.f64 %f, [%a]; ld.global.u32 %r, [%b]; st.global.f64 [%b], %f;
    })")));
  auto Describe = [&](const char *Name) {
    const DynamicKernel K = must(Code.getKernel(Name));
    se_parameter_role Roles[4] = {};
    Roles[0].struct_size = sizeof(Roles[0]);
    EXPECT_FAILURE(se_kernel_get_roles(toC(K), Roles, 3), InvalidArgument,
                   "has 4");
    EXPECT_OK(se_kernel_get_roles(toC(K), Roles, 4));
    std::string Text;
    for (const se_parameter_role &Role : Roles) {
      Text += Role.is_read_only ? "const " : Role.is_unsigned ? "u" : "";
      Text += Role.number.Kind     ? describeElements(Role.number)
              : Role.elements.Kind ? describeElements(Role.elements) + "*"
                                   : "?";
      Text += ';';
    }
    return Text;
  };
  EXPECT_EQ(Describe("k"), "const float32*;?;uint32;float32;");
  EXPECT_EQ(Describe("plain"), "const float64*;?;int32;?;");
}

TEST_F(Elements, AListThatStatesAnotherTypeIsNotLaunched) {
  const DynamicKernel K = must(M.getKernel("k"));
  se_argument_list *List = nullptr;
  ASSERT_OK(se_argument_list_create(nullptr, &List));
  const detail::Counted<se_argument_list> Owner(List);
  const uint64_t Zero = 0;
  auto Set = [&](size_t Index) {
    return se_argument_list_set(List, Index, {SE_KIND_ANY_VALUE, 0, false},
                                &Zero, Index < 2 ? 8 : 4);
  };
  auto Launch = [&] {
    se_launch_config Config = {};
    Config.struct_size = sizeof(Config);
    for (uint32_t *Extents : {Config.grid, Config.block})
      std::fill_n(Extents, 3, 1);
    se_error_release(se_launch_list(toC(S), toC(K), &Config, List));
    return S.takeError();
  };
  ASSERT_OK(Set(0));
  ASSERT_OK(se_argument_list_set_elements(List, 0, {SE_ELEMENT_FLOAT, 4}));
  ASSERT_OK(Set(1));
  ASSERT_OK(Set(2));
  EXPECT_OK(Launch());
  ASSERT_OK(se_argument_list_set_elements(List, 1, {SE_ELEMENT_BFLOAT, 2}));
  EXPECT_FAILURE(Launch(), InvalidArgument, "argument 1 holds bfloat16");
  ASSERT_OK(Set(1));
  EXPECT_OK(Launch());
  ASSERT_OK(se_argument_list_set_elements(List, 1, {99, 2}));
  EXPECT_FAILURE(Launch(), InvalidArgument, "no known type");
  EXPECT_FAILURE(se_argument_list_set_elements(List, 3, {}), InvalidArgument,
                 "a list of 3");
}

TEST_F(Elements, LooseParametersTakeAnyTypeThatFits) {
  const auto Floats = must(Dev.allocateDeviceMemory<float>(1));
  auto K = must(M.getKernel<Kernel<Global<void>, AnyValue<8>>>("plain"));
  EXPECT_OK(S.thenLaunch(1, 1, K, Floats, std::pair<int, float>()));
  static_assert(!std::is_convertible_v<int, AnyValue<8>> &&
                !std::is_convertible_v<double, AnyValue<8>>);
  static_assert(!std::is_convertible_v<GlobalDeviceMemorySlice<const float>,
                                       detail::Argument<Global<void>>>);

  // It serves wherever a kernel of no type did.
  EXPECT_OK(S.thenLaunch(1, 1, K, KernelArgumentList().add(Floats).add(1.0)));
  EXPECT_FAILURE(S.thenLaunch(1, 1, K, KernelArgumentList().add(Floats)),
                 InvalidArgument, "parameter 1");
  const DynamicKernel Untyped = std::move(K);
  EXPECT_OK(S.thenLaunch(1, 1, Untyped, Floats, 1.0));
}

TEST_F(Elements, OptionsOfAnEarlierHeaderStillLoad) {
  struct {
    size_t Size;
    const char *Name;
    uint32_t Flags;
  } const Earlier = {sizeof(Earlier), "earlier", SE_LOAD_OVERLAP};
  se_module *Loaded = nullptr;
  EXPECT_FAILURE(
      se_module_load(toC(Dev), " ", 1,
                     reinterpret_cast<const se_load_options *>(&Earlier),
                     &Loaded),
      InvalidArgument, "earlier: the image is empty");
}

} // namespace
} // namespace streamexecutor::conformance
