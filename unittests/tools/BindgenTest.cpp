//===- BindgenTest.cpp - Generated headers --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Testing.h"
#include "first/odd.h"
#include "other.h"
#include "second/odd.h"
#include "tools/Process.h"

namespace streamexecutor::conformance {
namespace {

template <typename A, typename B> constexpr bool Same = std::is_same_v<A, B>;

// Two of the headers share a namespace and some kernels' names.
static_assert(Same<odd_kernels::class_kernel, Kernel<uint32_t, float>>);
static_assert(Same<odd_kernels::a_b_2_kernel, DynamicKernel>);
static_assert(Same<odd_kernels::scale_float_kernel,
                   Kernel<GlobalDeviceMemory<float>,
                          GlobalDeviceMemory<const int>, int>>);
static_assert(Same<other::a_b_kernel, Kernel<SharedDeviceMemory<char>>>);
static_assert(Same<other::EOF_kernel, Kernel<GlobalDeviceMemory<const double>,
                                             size_t, SharedDeviceMemory<int>>>);

TEST(Bindgen, EmbeddedCodeIsIntactAndLoads) {
  const Device Dev =
      must(must(PlatformManager::getPlatformByName("dry-run"))->getDevice(0));
  EXPECT_TRUE(
      llvm::StringRef(other::Code).contains("\"?\?/ \xC3\xA9 \\\n.version"));
  EXPECT_EQ(
      must(Dev.createKernel<other::a_b_kernel>(other::a_b_spec())).getName(),
      "a$b");
  EXPECT_OK(Dev.createKernel<other::EOF_kernel>(other::EOF_spec()));
  EXPECT_OK(
      Dev.createKernel<other::scale_float_kernel>(other::scale_float_spec()));
}

class BindgenTool : public ToolTest {};

TEST_F(BindgenTool, ReadsOpenCLAsPeopleSaveIt) {
  const std::string Source =
      Directory.write("k.cl", "\xEF\xBB\xBF// \xC3\xA9\r\nkernel void k(global "
                              "const float4 *v,\r\n local short *t) {}");
  ASSERT_EQ(run("se-bindgen", {Source, "-o", Directory.getPath("1 k.h")}), 0)
      << Errors;
  const std::string Header = Directory.read("1 k.h");
  for (const char *Phrase : {"namespace k1_k_kernels",
                             "GlobalDeviceMemory<const ::std::array<float, 4>>",
                             "SharedDeviceMemory<::std::int16_t>"})
    EXPECT_TRUE(llvm::StringRef(Header).contains(Phrase)) << Header;
}

TEST_F(BindgenTool, NeverGuessesSilently) {
  const std::string Source = Directory.write(
      "k.ptx", ".version 6.4 .target sm_50 .entry k(.param .u64 p) {}");
  const std::string Header = "-o=" + Directory.getPath("k.h");
  EXPECT_EQ(run("se-bindgen", {Source, Header}), 0);
  EXPECT_TRUE(llvm::StringRef(Errors).contains("parameter 0 is .u64"))
      << Errors;
  expectFailure("se-bindgen", {Source, Header, "--kernel=k(float)"},
                "parameter 0 is .u64");
  expectFailure("se-bindgen", {Source, Header, "--kernel=k(int *, int)"},
                "2 parameters");
  expectFailure("se-bindgen", {Source, Header, "--kernel=j(int *)"},
                "no kernel named 'j'");
  expectFailure("se-bindgen",
                {Source, Header, "--kernel=k(int>; int evil; A<int *)"},
                "not of the form");
  expectFailure("se-bindgen", {Source, Header, "--namespace=a{"}, "namespace");
  expectFailure("se-bindgen", {Source, Header, "--include=a\"\nb"}, "#include");
  expectFailure("se-bindgen",
                {Directory.write("bad.ptx", ".version 6.4\n.entry"), Header},
                "line 2");
}

} // namespace
} // namespace streamexecutor::conformance
