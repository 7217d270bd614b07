//===- LoadTest.cpp - Modules, signatures and bad code --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"
#include "llvm/ADT/StringExtras.h"

namespace streamexecutor::conformance {
namespace {

SE_CONFORMANCE_SUITE(Load, DeviceTest);

TEST_P(Load, SignatureIsChecked) {
  const MultiKernelLoaderSpec Spec = getSpec("saxpy");
  using Floats = Global<float>;
  EXPECT_FAILURE((Dev->createKernel<Kernel<double, Floats, Floats>>(Spec)),
                 InvalidArgument, "argument 0 is double",
                 "(double, GlobalDeviceMemory, GlobalDeviceMemory)",
                 "the code expects", "saxpy", "LoadTest.cpp");
  EXPECT_FAILURE((Dev->createKernel<Kernel<int, Floats, Floats>>(Spec)),
                 InvalidArgument, "argument 0 is int32");
  EXPECT_FAILURE((Dev->createKernel<Kernel<float, int, Floats>>(Spec)),
                 InvalidArgument, "argument 1 is int32");
  EXPECT_FAILURE((Dev->createKernel<Kernel<float, Floats>>(Spec)),
                 InvalidArgument, "parameter 2", "hidden");
  EXPECT_FAILURE((Dev->createKernel<Kernel<float, Floats, Floats, int>>(Spec)),
                 InvalidArgument, "argument 3");
}

TEST_P(Load, SpecWithNoUsableForm) {
  EXPECT_FAILURE(Dev->createKernel<Nothing>(MultiKernelLoaderSpec()),
                 Unsupported, "no code", "takes");
}

TEST_P(Load, ModuleListsItsKernels) {
  SKIP_UNLESS(!getImage().empty());
  const Module M = must(Dev->loadModule(getImage()));
  EXPECT_TRUE(llvm::is_contained(M.getKernelNames(), "blend"));
  std::map<std::string, size_t> ParameterCounts;
  for (const DynamicKernel &K : must(M.listKernels()))
    ParameterCounts[K.getName()] = K.getParameters().size();
  EXPECT_EQ(ParameterCounts.at("nothing"), 0U);
  EXPECT_EQ(ParameterCounts.at("unpack"), 4U);
  EXPECT_OK(M.getKernel<Saxpy>("saxpy"));
  EXPECT_FAILURE(M.getKernel<Step>("saxpy"), InvalidArgument, "argument 0");
  EXPECT_FAILURE(M.getKernel("saxpi"), InvalidArgument, "saxpi", "saxpy",
                 "blend");
}

TEST_P(Load, FilesAsPeopleSaveThem) {
  SKIP_UNLESS(!getImage().empty());
  const std::string Clean = getImage().rtrim().str();
  const TemporaryDirectory Directory;
  for (const std::string &Text :
       {Clean, "\xEF\xBB\xBF" + Clean,
        llvm::join(llvm::split(Clean, "\n"), "\r\n"),
        "// d\xC3\xA9j\xC3\xA0 vu\n" + Clean + "\n// \xE9",
        Clean + std::string(2, '\0')}) {
    const Module M =
        must(Dev->loadModuleFromFile(Directory.write("cod\xC3\xA9 1", Text)));
    const auto X = upload(std::vector<float>{2});
    ASSERT_OK(S.thenLaunch(1, 1, must(M.getKernel<Saxpy>("saxpy")), 3, X, X));
    if (runsWork()) {
      EXPECT_EQ(download(X)[0], 8);
    }
  }
}

TEST_P(Load, BadImages) {
  EXPECT_FAILURE(Dev->loadModule(""), InvalidArgument, "empty");
  EXPECT_FAILURE(Dev->loadModule(llvm::StringRef("\x89PNG\0\0x", 7)),
                 InvalidArgument, "NUL at offset 4");
  EXPECT_FAILURE(Dev->loadModuleFromFile("no such file"), InvalidArgument,
                 "no such file");
  // On the heap, so that a sanitizer sees any read past the end.
  const std::vector<char> Truncated = {'\x7F', 'E', 'L', 'F', 2, 1, 1, 0};
  const llvm::StringRef Bytes(Truncated.data(), Truncated.size());
  if (takes(SE_IMAGE_CUDA_BINARY))
    EXPECT_FAILURE(Dev->loadModule(Bytes), InvalidArgument, "truncated");
  else
    EXPECT_FAILURE(Dev->loadModule(Bytes), Unsupported, "CUDA binary");
}

TEST_P(Load, SyntaxErrorHasTheLog) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX) || takes(SE_IMAGE_OPENCL_C));
  if (takes(SE_IMAGE_PTX))
    EXPECT_FAILURE(
        Dev->loadModule(makePTX(".entry k() {\n  mov.u32 %r1 %r2;\n}")),
        CompileFailure, "line 5");
  else
    EXPECT_FAILURE(
        Dev->loadModule("kernel void k() { first_unknown; second_unknown; }"),
        CompileFailure, "first_unknown", "second_unknown");
}

TEST_P(Load, AKernelThatIsRefusedIsStillListed) {
  // NVIDIA's compiler refuses the whole module.
  SKIP_UNLESS(GetParam().PlatformName == "ptx-cpu" || !runsWork());
  const std::vector<DynamicKernel> All =
      must(must(Dev->loadModule(
                    makePTX(".entry bad(.param .u32 n) { mov.u32 %r1 %r2; }\n"
                            ".entry good() { ret; }")))
               .listKernels());
  ASSERT_EQ(All.size(), 2U);
  EXPECT_EQ(All[0].getParameters().size(), 1U);
  EXPECT_FAILURE(S.thenLaunch(1, 1, All[0], 1), CompileFailure, "line 4");
  EXPECT_FAILURE(All[0].getOccupancy(32), CompileFailure, "line 4");
  EXPECT_OK(S.thenLaunch(1, 1, All[1]).blockHostUntilDone());
}

TEST_P(Load, TooNewAVersionIsNamed) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX) && !Dev->supports(Capability::LaterTargets));
  EXPECT_FAILURE(Dev->loadModule(makePTX("", "sm_50", "99.9")), Unsupported,
                 "99.9");
}

TEST_P(Load, OpenCLTypesAreSeenThroughTypedefs) {
  SKIP_UNLESS(takes(SE_IMAGE_OPENCL_C));
  const Module M =
      must(Dev->loadModule("typedef float real; kernel void k(real a) {}"));
  EXPECT_OK(M.getKernel<Kernel<float>>("k"));
  EXPECT_FAILURE(M.getKernel<Kernel<double>>("k"), InvalidArgument,
                 "argument 0");
  EXPECT_FAILURE(M.getKernel<Kernel<int>>("k"), InvalidArgument, "argument 0");
}

TEST_P(Load, SpecFallsBackFromAKernelThatIsRefused) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  const std::string
      Newer = makePTX(
          ".entry k() { barrier.cluster.arrive; barrier.cluster.wait; }",
          "sm_90", "7.8"),
      Older = makePTX(".entry k() { ret; }");
  MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory("k",
                          {{{9, 0}, Newer.c_str()}, {{5, 0}, Older.c_str()}});
  EXPECT_OK(Dev->createKernel<Nothing>(Spec));
}

TEST_P(Load, DemangledNames) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  const Module M = must(
      Dev->loadModule(makePTX(".entry _Z5scaleIfEvPT_(.param .u64 p) { ret; }\n"
                              ".entry _Z5scaleIdEvPT_(.param .u64 p) { ret; }\n"
                              ".entry _ZN2ns4onlyEv() { ret; }")));
  EXPECT_EQ(must(M.getKernel("scale<double>")).getName(), "_Z5scaleIdEvPT_");
  EXPECT_EQ(must(M.getKernel("_ZN2ns4onlyEv")).getDemangledName(),
            "ns::only()");
  EXPECT_OK(M.getKernel("ns::only"));
  EXPECT_FAILURE(M.getKernel("scale"), InvalidArgument, "ambiguous",
                 "scale<float>", "scale<double>");
}

TEST_P(Load, ArchitectureSpecificTextRunsOnlyThere) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX) &&
              getProperties().ComputeCapabilityMajor >= 9);
  const std::string Portable = makePTX(".entry k() { ret; }", "sm_80", "7.0"),
                    Specific = makePTX(".entry k(.param .u32 p) { ret; }",
                                       "sm_90a", "8.0");
  MultiKernelLoaderSpec Spec;
  Spec.addCUDAPTXInMemory(
      "k", {{{9, 0}, Specific.c_str()}, {{8, 0}, Portable.c_str()}});
  EXPECT_EQ(must(Dev->createKernel<DynamicKernel>(Spec)).getParameters().size(),
            getProperties().ComputeCapabilityMajor == 9 ? 1U : 0U);
}

TEST_P(Load, LaunchBoundsAreChecked) {
  SKIP_UNLESS(!getImage().empty());
  const Module M = must(Dev->loadModule(
      takes(SE_IMAGE_PTX) ? makePTX(".entry exact() .reqntid 8, 2 { ret; "
                                    "}\n.entry most() .maxntid 64 { ret; }")
                          : "__attribute__((reqd_work_group_size(8, 2, 1))) "
                            "kernel void exact() {}"));
  const auto Exact = must(M.getKernel<Nothing>("exact"));
  EXPECT_OK(S.thenLaunch({8, 2}, 1, Exact));
  EXPECT_FAILURE(S.thenLaunch(16, 1, Exact), InvalidArgument, "16x1x1",
                 "8x2x1");
  if (takes(SE_IMAGE_PTX)) {
    EXPECT_FAILURE(S.thenLaunch(65, 1, must(M.getKernel<Nothing>("most"))),
                   InvalidArgument, "65", "64");
  }
}

TEST_P(Load, ParametersAboveTheLimit) {
  SKIP_UNLESS(takes(SE_IMAGE_HOST_KERNEL));
  using Huge = std::array<char, 40000>;
  MultiKernelLoaderSpec Spec;
  Spec.addHostKernel("k", [](const HostBlock &, const Huge &) {});
  EXPECT_FAILURE(Dev->createKernel<Kernel<Huge>>(Spec), InvalidArgument,
                 "40000", std::to_string(getProperties().MaxParameterBytes));
}

TEST_P(Load, ExportedCodeLoadsAgain) {
  SKIP_UNLESS(!getImage().empty() && runsWork());
  const std::string Exported =
      must(must(Dev->loadModule(getImage())).exportImage());
  const auto X = upload(std::vector<float>{2});
  ASSERT_OK(S.thenLaunch(
      1, 1, must(must(Dev->loadModule(Exported)).getKernel<Saxpy>("saxpy")), 3,
      X, X));
  EXPECT_EQ(download(X)[0], 8);
}

} // namespace
} // namespace streamexecutor::conformance
