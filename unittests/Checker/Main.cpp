//===- Main.cpp - Runs the tests with the checker on ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include <cstdlib>
#include <gtest/gtest.h>

int main(int Count, char **Arguments) {
  setenv("SE_CHECK", "1", /*overwrite=*/1);
  setenv("SE_CHECK_LIMIT", "1000000", /*overwrite=*/1);
  setenv("SE_HOST_DEVICES", "2", /*overwrite=*/1);
  unsetenv("SE_CHECK_LOG");
  unsetenv("SE_CHECK_SUPPRESS");
  testing::InitGoogleTest(&Count, Arguments);
  // A test of the settings needs a process in which they are still to be read.
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  return RUN_ALL_TESTS();
}
