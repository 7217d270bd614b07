//===- RandomBodyTest.cpp - Replay against plain submission ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// SE_TEST_SEED is the first seed, and SE_TEST_OPERATIONS sets how many follow.
/// For a long run, SE_TEST_SECONDS has each test go on for that time instead,
/// with larger programs.
///
//===----------------------------------------------------------------------===//

#include "Conformance/Fixture.h"
#include "Conformance/RandomBodies.h"
#include "Support/Environment.h"

namespace streamexecutor::conformance {
namespace {

class RandomBodyFixture : public RunningTest {
protected:
  void checkSeeds(RandomBodies::KernelSet Set) const {
    using Clock = std::chrono::steady_clock;
    const uint64_t First =
        must(getNumberSetting("SE_TEST_SEED", 0, 0, UINT32_MAX));
    const uint64_t Operations =
        must(getNumberSetting("SE_TEST_OPERATIONS", 3000, 1, UINT32_MAX));
    const uint64_t Seconds =
        must(getNumberSetting("SE_TEST_SECONDS", 0, 0, UINT32_MAX));
    const Clock::time_point End = Clock::now() + std::chrono::seconds(Seconds);

    RandomBodies Bodies(*Dev, Set, /*IsLarge=*/Seconds != 0);
    uint64_t Count = 0;
    do {
      SCOPED_TRACE("SE_TEST_SEED=" + std::to_string(First + Count) +
                   (Seconds ? " SE_TEST_SECONDS=1" : ""));
      checkSeed(Bodies, First + Count++, /*ShowsProgress=*/Seconds != 0);
    } while (!HasFailure() &&
             (Seconds ? Clock::now() < End : Count < Operations / 300));
  }

private:
  static void checkSeed(RandomBodies &Bodies, uint64_t Seed,
                        bool ShowsProgress) {
    static constexpr std::pair<const char *, RandomBodies::Submission> Ways[] =
        {{"plain, with overlap", {std::nullopt, true}},
         {"in order", {Schedule::InOrder, false}},
         {"in order, with overlap", {Schedule::InOrder, true}},
         {"inferred", {Schedule::Inferred, false}},
         {"inferred, with overlap", {Schedule::Inferred, true}}};
    // If a long run is stopped, this tells how far it had come.
    auto Run = [&](const char *Name, RandomBodies::Submission How) {
      if (ShowsProgress)
        llvm::errs() << "seed " << Seed << ": " << Name << '\n';
      return Bodies.run(Seed, How);
    };
    const RandomBodies::Outcome Wanted = Run("plain", {});
    for (const auto &[Name, How] : Ways) {
      // An error is thrown, and would lose the trace of the seed.
      try {
        EXPECT_TRUE(checkSameValues(Run(Name, How), Wanted)) << Name;
      } catch (const std::runtime_error &Failure) {
        ADD_FAILURE() << Name << ": " << Failure.what();
      }
    }
  }
};

SE_CONFORMANCE_SUITE(RandomBody, RandomBodyFixture);
SE_CONFORMANCE_SUITE(RandomBodyCode, RandomBodyFixture);

TEST_P(RandomBody, EveryWayMatchesPlainSubmission) {
  if (GetParam().PlatformName == "opencl" &&
      llvm::StringRef(getProperties().Name).contains("NVIDIA"))
    GTEST_SKIP() << "NVIDIA's OpenCL crashes on overlapping sub-buffers";
  checkSeeds(RandomBodies::KernelSet::Portable);
}

TEST_P(RandomBodyCode, EveryWayMatchesPlainSubmission) {
  SKIP_UNLESS(takes(SE_IMAGE_PTX));
  checkSeeds(RandomBodies::KernelSet::PTX);
}

} // namespace
} // namespace streamexecutor::conformance
