//===- SourceTypesTest.cpp - The types that source states -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/SourceTypes.h"
#include "Conformance/Testing.h"

namespace streamexecutor::conformance {
namespace {

std::string describeAll(const std::string &Symbol) {
  std::string Text;
  const auto Parameters = readMangledParameters(Symbol);
  for (const ParameterSpelling &Each : Parameters.value())
    Text +=
        (Each.IsConst ? "const " : "") + Each.Name +
        (Each.IsPointer ? " -> " + describeElements(Each.getElements()) : "") +
        "; ";
  return Text;
}

TEST(SourceTypes, MangledNamesTellTheirParameters) {
  EXPECT_EQ(describeAll("_Z1kv"), "");
  EXPECT_EQ(describeAll("_Z1kIdEvPT_PVKjS0_"),
            "double -> float64; const unsigned int -> int32; double; ");
  EXPECT_EQ(
      describeAll("_Z1kP7__half2P13__nv_bfloat16PK6uchar4"),
      "__half2 -> float16; __nv_bfloat16 -> bfloat16; const uchar4 -> int8; ");
  EXPECT_EQ(describeAll("_Z1kPvPPKfP4PairIifEPFviiE"),
            "void -> anything; float const* -> anything; "
            "Pair<int, float> -> anything; void (*)(int, int); ");
  // A program's own float16 is no vector of sixteen.
  EXPECT_EQ(describeAll("_Z1kP7float16"), "float16 -> anything; ");
  EXPECT_FALSE(readMangledParameters("f"));
  EXPECT_FALSE(readMangledParameters("_ZN2ns1xE"));
}

TEST(SourceTypes, WhichElementsMayBeViews) {
  constexpr SE_ElementType Any = {}, Byte = {SE_ELEMENT_INTEGER, 1},
                           Short = {SE_ELEMENT_INTEGER, 2},
                           Int = {SE_ELEMENT_INTEGER, 4},
                           Long = {SE_ELEMENT_INTEGER, 8},
                           Half = {SE_ELEMENT_FLOAT, 2},
                           Brain = {SE_ELEMENT_BFLOAT, 2},
                           Float = {SE_ELEMENT_FLOAT, 4},
                           Double = {SE_ELEMENT_FLOAT, 8},
                           Triple = {SE_ELEMENT_STRUCT, 12},
                           Unsized = {SE_ELEMENT_STRUCT, 0};
  using Pairs = std::vector<std::pair<SE_ElementType, SE_ElementType>>;
  for (const auto &[A, B] : Pairs{{Any, Float},
                                  {Byte, Double},
                                  {Short, Half},
                                  {Short, Brain},
                                  {Float, Float},
                                  {Triple, Float},
                                  {Unsized, Double}})
    EXPECT_TRUE(canBeViewOf(A, B) && canBeViewOf(B, A)) << describeElements(A);
  for (const auto &[A, B] : Pairs{{Float, Double},
                                  {Int, Float},
                                  {Int, Long},
                                  {Half, Brain},
                                  {Half, Float},
                                  {Triple, Double}})
    EXPECT_FALSE(canBeViewOf(A, B) || canBeViewOf(B, A)) << describeElements(A);
}

} // namespace
} // namespace streamexecutor::conformance
