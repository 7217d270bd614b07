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
      readProgram("#include \"more.cl\"\n#if A > 1\nkernel void k(int a) "
                  "{}\n#else\nkernel void k(long a) {}\n#endif\n");
  EXPECT_TRUE(P.MayHaveMore);
  EXPECT_FALSE(P.Kernels.at(0).HasOneSignature);
}

TEST(OpenCLSignatures, FollowsTheConditionsThatTheTextDecides) {
  const Program P = readProgram(R"(
    #ifdef USE_DOUBLE
    #define float double
    #endif
    #ifndef INDEX
    #define INDEX uint
    #endif
    #if 0
    #if 1
    kernel void old(int a) {
    #endif
    #else
    kernel void k(float a, INDEX b, global float (*rows)[2]) {}
    #endif
  )");
  ASSERT_EQ(P.Kernels.size(), 1U);
  EXPECT_EQ(P.Kernels[0].Name, "k");
  EXPECT_FALSE(P.MayHaveMore);
  EXPECT_EQ(P.Kernels[0].Parameters,
            (std::vector<Parameter>{{AddressSpace::Private, "float"},
                                    {AddressSpace::Private, "uint"},
                                    {AddressSpace::Global, "float"}}));
}

TEST(OpenCLSignatures, GuessesNoConditionThatTheCompilerDecides) {
  const Program P = readProgram(R"(
    void helper(int a, int b) {
    #ifdef cl_khr_fp64
    #define float double
      if (a) {
    #else
      if (b) {
    #endif
      }
    }
    kernel void first(float a) {}
    kernel void second(int a
    #ifdef __IMAGE_SUPPORT__
      , int b
    #endif
    ) {}
  )");
  ASSERT_EQ(P.Kernels.size(), 2U);
  EXPECT_TRUE(P.Kernels[0].HasOneSignature);
  EXPECT_EQ(P.Kernels[0].Parameters.at(0).Space, AddressSpace::Unknown);
  EXPECT_FALSE(P.Kernels[1].HasOneSignature);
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
