//===- SignaturesTest.cpp - Reading OpenCL C's kernels --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "OpenCLC/Signatures.h"

#include <gtest/gtest.h>

namespace streamexecutor::openclc {
namespace {

TEST(OpenCLSignatures, SeesThroughTypedefsAndMacros) {
  const Program P = readProgram(R"(
    #define REAL float
    typedef unsigned int index;
    // kernel void commented(int a) {}
    void helper(global int *p) { printf("kernel void quoted() {}"); }
    __kernel void k(__global const REAL *restrict x, index n, local float4 tile[], constant char *c) {}
  )");
  ASSERT_EQ(P.Kernels.size(), 1U);
  EXPECT_EQ(P.Kernels[0].Parameters,
            (std::vector<Parameter>{{AddressSpace::Global, "float"},
                                    {AddressSpace::Private, "uint"},
                                    {AddressSpace::Local, "float4"},
                                    {AddressSpace::Constant, "char"}}));
  EXPECT_TRUE(P.Kernels[0].Parameters[0].IsConst);
}

TEST(OpenCLSignatures, AdmitsWhatItCannotKnow) {
  const Program P =
      readProgram("#include \"more.cl\"\n#if A\nkernel void k(int a) "
                  "{}\n#else\nkernel void k(long a) {}\n#endif\n");
  EXPECT_TRUE(P.MayHaveMore);
  EXPECT_FALSE(P.Kernels.at(0).HasOneSignature);
}

TEST(OpenCLSignatures, HiddenAddressSpaceIsNotTakenForAValue) {
  const Program P = readProgram(R"(
    #if A
    #define SPACE global
    #else
    #define SPACE local
    #endif
    typedef struct { int a; } Pair;
    kernel void k(SPACE float *x, IncludedType y, Pair z, struct Tag w) {}
  )");
  KernelTable Table;
  std::vector<bool> TakesMemory;
  for (const Parameter &Each : P.Kernels.at(0).Parameters)
    TakesMemory.push_back(describeParameter(Each, Table).Accepts &
                          SE_KIND_GLOBAL_MEMORY);
  EXPECT_EQ(TakesMemory, (std::vector<bool>{true, true, false, false}));
}

} // namespace
} // namespace streamexecutor::openclc
