//===- ResidentGridTest.cpp - What a remembered answer admits -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/ResidentGrid.h"
#include "gtest/gtest.h"

namespace streamexecutor::detail {
namespace {

bool admits(const ResidentGrid &Known, uint32_t Threads, size_t SharedBytes,
            uint32_t Blocks) {
  auto Arguments = makeStruct<SE_Arguments>();
  Arguments.SharedBytes = SharedBytes;
  return Known.admits({sizeof(SE_Launch),
                       nullptr,
                       {1, Blocks, 1},
                       {1, 1, Threads},
                       &Arguments,
                       nullptr});
}

TEST(ResidentGrid, AdmitsOnlyWhatWasAsked) {
  ResidentGrid Known;
  EXPECT_FALSE(admits(Known, 64, 0, 1));
  Known.remember(64, 1024, 100);
  EXPECT_TRUE(admits(Known, 64, 1024, 100));
  EXPECT_FALSE(admits(Known, 64, 1024, 101));
  EXPECT_FALSE(admits(Known, 65, 1024, 1));
  EXPECT_FALSE(admits(Known, 64, 1025, 1));
}

TEST(ResidentGrid, LargeNumbersDoNotSpillIntoOthers) {
  ResidentGrid Known;
  Known.remember(64, 0, 0x10001);
  EXPECT_TRUE(admits(Known, 64, 0, 0xFFFF));
  EXPECT_FALSE(admits(Known, 65, 0, 1));
  Known.remember(0x10020, 0, 10);
  EXPECT_FALSE(admits(Known, 32, 1, 1));
  Known.remember(32, uint64_t(1) << 32, 10);
  EXPECT_FALSE(admits(Known, 32, 0, 1));
}

} // namespace
} // namespace streamexecutor::detail
