//===- NamesTest.cpp - Compiled code keeps its author's names -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CUDACompiler/Fixture.h"

namespace streamexecutor::conformance {
namespace {

TEST_F(Compiler, KernelsAreFoundByTheNamesThatInstantiatedThem) {
  const char *Source = R"(
    enum class Op { Add, Mul };
    using Real = double;
    template <Op O> __global__ void op() {}
    template <typename T, int N = 4> __global__ void tile() {})";
  Options.Instantiations = {"op<Op::Mul>", "tile<Real>", "tile<int, 2 * 8>"};
  Options.Flags = {"-rdc=true"};
  const Device Dev =
      must(must(PlatformManager::getPlatformByName("dry-run"))->getDevice(0));
  for (const auto Format : {cuda::CodeFormat::PTX, cuda::CodeFormat::Cubin}) {
    Options.Output = Format;
    const cuda::CompiledCode Made = must(cuda::compile(Source, Options));
    EXPECT_EQ(must(cuda::compile(Source, Options)).Code, Made.Code);
    const std::string Linked =
        must(cuda::link({{Format, Made.Code}}, {"sm_90", {}, Options.Cache}))
            .Code;
    for (const std::string &Image : {Made.Code, Linked}) {
      const Module M = must(Dev.loadModule(Image));
      for (const auto &[Name, Symbol] :
           llvm::zip(Options.Instantiations, Made.Symbols))
        EXPECT_EQ(must(M.getKernel(Name)).getName(), Symbol);
      for (const char *Other : {"op<Op::Add>", "tile<int>"})
        EXPECT_FAILURE(M.getKernel(Other), InvalidArgument, "no kernel named");
    }
  }
}

} // namespace
} // namespace streamexecutor::conformance
