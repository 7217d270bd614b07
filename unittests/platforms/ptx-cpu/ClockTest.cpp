//===- ClockTest.cpp - The checker's vector clocks ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Clock.h"

#include <array>
#include <gtest/gtest.h>
#include <random>

namespace streamexecutor::ptxcpu {
namespace {

TEST(Clock, AgreesWithAnArrayOfTicks) {
  constexpr unsigned KeyCount = 256;
  // Keys lie in two groups that are far apart.
  auto GetKey = [](uint64_t Index) { return Index % 128 | Index / 128 << 40; };
  std::mt19937 Random(1);
  for (int Round = 0; Round < 20; ++Round) {
    std::array<std::pair<Clock, std::array<Tick, KeyCount>>, 4> All = {};
    for (Tick Now = 1; Now < 60; ++Now) {
      auto &[Changed, Wanted] = All[Random() % All.size()];
      auto [Other, Ticks] = All[Random() % All.size()];
      const Tick Before = 1 + Random() % Now;
      if (const unsigned Way = Random() % 3; Way == 0) {
        const unsigned Bits = Random() % 7,
                       First = Random() % KeyCount >> Bits << Bits;
        Other = Clock::ofRange(GetKey(First), Bits, Before);
        Ticks = {};
        std::fill_n(&Ticks[First], 1 << Bits, Before);
      } else if (Way == 1) {
        const uint32_t First = Random() % 8 * 32, Some = Random(),
                       Lanes = Some | Random();
        Other = Clock::ofLanes(GetKey(First), Lanes, Before);
        Ticks = {};
        for (unsigned Lane = 0; Lane < 32; ++Lane)
          Ticks[First + Lane] = Lanes >> Lane & 1 ? Before : 0;
      }
      Changed.join(Other);
      for (unsigned Index = 0; Index < KeyCount; ++Index)
        Wanted[Index] = std::max(Wanted[Index], Ticks[Index]);
      // Clocks share nodes, and none may change with another.
      for (const auto &[Each, Its] : All)
        for (unsigned Index = 0; Index < KeyCount; ++Index)
          ASSERT_EQ(Each.get(GetKey(Index)), Its[Index]);
    }
  }
}

} // namespace
} // namespace streamexecutor::ptxcpu
