//===- AddressTreeTest.cpp - The tree, against a plain map ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Memory/AddressTree.h"
#include <gtest/gtest.h>
#include <map>
#include <random>

namespace streamexecutor::conformance {
namespace {

TEST(AddressTree, AgreesWithAMapOfRanges) {
  struct Range {
    uint64_t First, Last;
  };
  static detail::AddressTree<Range> Tree;
  std::map<uint64_t, Range> Plain;
  // The range with a 256-byte unit in common with the given one.
  auto FindPlain = [&](uint64_t First, uint64_t Last) -> Range * {
    auto After = Plain.upper_bound(Last | 255);
    if (After == Plain.begin() || ((--After)->second.Last | 255) < First)
      return nullptr;
    return &After->second;
  };

  std::mt19937_64 Random(1);
  auto Draw = [&] { return Random() % (uint64_t(2) << Random() % 34); };
  size_t Refusals = 0;
  for (int Step = 0; Step < 4000; ++Step) {
    // Ranges gather where the tables meet.
    const uint64_t Bases[] = {uint64_t(1) << 36, uint64_t(1) << 48,
                              uint64_t(1) << 63};
    const uint64_t First = Bases[Random() % 3] - Draw() + Draw(),
                   Last = First + Draw();
    if (Range *Old = FindPlain(First, Last)) {
      Range Refused = {};
      ASSERT_FALSE(Tree.insert(First, Last, &Refused));
      ++Refusals;
      if (Random() % 2) {
        Tree.erase(Old->First, Old->Last);
        Plain.erase(uint64_t(Old->First));
      }
    } else {
      ASSERT_TRUE(Tree.insert(First, Last, &(Plain[First] = {First, Last})));
    }
    for (const uint64_t Address :
         {First, Last, First - 256, Last + 256, First + Draw(), Random()})
      ASSERT_EQ(Tree.find(Address), FindPlain(Address, Address)) << Step;
  }
  EXPECT_GT(Refusals, 100U);
  EXPECT_GT(Plain.size(), 10U);
}

} // namespace
} // namespace streamexecutor::conformance
