//===- SettingsTest.cpp - Each setting, in a new process ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Fixture.h"

#include <cstdio>
#include <cstdlib>

namespace streamexecutor::conformance {
namespace {

/// Races at three pairs of places, and gives the failure of the wait.
std::string raceThreeTimes() {
  Expected<Device> Dev =
      must(PlatformManager::getPlatformByName("dry-run"))->getDevice(0);
  if (!Dev)
    return consumeAndGetMessage(Dev.takeError());
  Stream A = must(Dev->createStream()), B = must(Dev->createStream());
  for (unsigned Line = 1; Line <= 3; ++Line) {
    const Ints X = must(A.allocate<int>(1));
    A.thenFill(X, 1, {"early.cpp", Line});
    B.thenFill(X, 2, {"late.cpp", Line});
  }
  Error E = B.blockHostUntilDone();
  return E ? consumeAndGetMessage(std::move(E)) : "no error";
}

/// Sets a variable, to a file's path if \p Contents is given. It prints the
/// count of races that were reported, the failure, and the file.
[[noreturn]] void runWith(const char *Name, const char *Value,
                          const char *Contents = nullptr) {
  {
    const TemporaryDirectory Directory;
    setenv(Name, Contents ? Directory.write(Value, Contents).c_str() : Value,
           1);
    const std::string Failure = raceThreeTimes();
    std::fprintf(stderr, "%zu races: %s\n%s",
                 llvm::StringRef(Failure).count("\nstream-race: "),
                 Failure.c_str(),
                 Contents ? Directory.read(Value).c_str() : "");
  }
  std::_Exit(0);
}

#define EXPECT_RUN(Pattern, ...)                                               \
  EXPECT_EXIT(runWith(__VA_ARGS__), testing::ExitedWithCode(0), Pattern)

TEST(CheckSettings, ZeroTurnsItOff) {
  EXPECT_RUN("3 races: .*late.cpp:1.*late.cpp:2.*late.cpp:3", "SE_CHECK", "1");
  EXPECT_RUN("0 races: no error", "SE_CHECK", "0");
}

TEST(CheckSettings, ALastFindingTellsOfTheLimit) {
  EXPECT_RUN("2 races: .*\nlimit: .*SE_CHECK_LIMIT", "SE_CHECK_LIMIT", "2");
}

TEST(CheckSettings, ALogIsAppendedToInPlaceOfAnError) {
  EXPECT_RUN("no error\nold\nstream-race: .*late.cpp:3", "SE_CHECK_LOG", "log",
             "old\n");
}

TEST(CheckSettings, SuppressionsMatchTheKindAndAnyPartOfTheText) {
  EXPECT_RUN("1 races: [^\n]*\nstream-race: thenFill at late.cpp:2",
             "SE_CHECK_SUPPRESS", "known",
             "\xEF\xBB\xBF# Benign\r\n\r\nstream-race: late.cpp:1\r\n"
             "race:*\r\n*:*early.cpp:[3-9]*");
}

TEST(CheckSettings, ASuppressionMayHaveManyStars) {
  EXPECT_RUN("2 races", "SE_CHECK_SUPPRESS", "known",
             "*:*?*?*?*?*?*?*?*?*?*?*?*?*?*?*?*?*?*?*?*?*early.cpp:2");
}

TEST(CheckSettings, AWrongValueIsNamed) {
  EXPECT_RUN("SE_CHECK is 'yes'", "SE_CHECK", "yes");
  EXPECT_RUN("SE_CHECK_LIMIT is '0'", "SE_CHECK_LIMIT", "0");
  EXPECT_RUN("SE_CHECK_LOG: cannot write /dev/null/[0-9]+", "SE_CHECK_LOG",
             "/dev/null/%p");
  EXPECT_RUN("SE_CHECK_SUPPRESS: .*/dev/null/x", "SE_CHECK_SUPPRESS",
             "/dev/null/x");
  EXPECT_RUN("known:2: 'race' is not of the form", "SE_CHECK_SUPPRESS", "known",
             "#\nrace");
}

} // namespace
} // namespace streamexecutor::conformance
