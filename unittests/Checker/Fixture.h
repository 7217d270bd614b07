//===- Fixture.h - Two streams of a checked device --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CHECKER_FIXTURE_H
#define STREAMEXECUTOR_UNITTESTS_CHECKER_FIXTURE_H

#include "Conformance/Testing.h"

namespace streamexecutor::conformance {

using Ints = GlobalDeviceMemory<int>;
using ConstInts = GlobalDeviceMemory<const int>;

inline Device openDevice(const char *Platform, size_t Index = 0) {
  return must(
      must(PlatformManager::getPlatformByName(Platform))->getDevice(Index));
}

/// How a finding names a line of the calling file.
inline std::string at(unsigned Line, const char *File = __builtin_FILE()) {
  return std::string("at ") + File + ":" + std::to_string(Line);
}

/// `move` reads its second parameter and writes its first, as floats.
inline constexpr const char *MovePTX = R"(
.version 7.8
.target sm_80
.address_size 64
.visible .entry move(.param .u64 to, .param .u64 from) {
  .reg .u64 %to, %from; .reg .f32 %v;
  ld.param.u64 %to, [to]; ld.param.u64 %from, [from];
  ld.global.f32 %v, [%from]; add.f32 %v, %v, %v; st.global.f32 [%to], %v;
}
)";

/// Findings with the same places are one, so each fault has lines of its own.
class CheckedDevice : public testing::Test {
protected:
  explicit CheckedDevice(const char *Platform) : Dev(openDevice(Platform)) {}

  /// Whatever a test has not taken is a false finding.
  void TearDown() override { EXPECT_OK(Dev.blockHostUntilDone()); }

  template <typename T = int> GlobalDeviceMemory<T> makeZeros() {
    return upload(Dev, std::vector<T>(16));
  }

  const Device Dev;
  Stream A = must(Dev.createStream()), B = must(Dev.createStream());
  Event Between = must(Dev.createEvent());
  const Ints X = makeZeros(), Y = makeZeros(), Z = makeZeros();
  std::vector<int> Host = std::vector<int>(16);
};

struct OnHost : CheckedDevice {
  OnHost() : CheckedDevice("host") {}
};

struct OnDryRun : CheckedDevice {
  OnDryRun() : CheckedDevice("dry-run") {}

  template <typename KernelT> KernelT loadMove() {
    return must(must(Dev.loadModule(MovePTX)).getKernel<KernelT>("move"));
  }
};

/// Gives the findings of a wait for the whole device.
#define EXPECT_FINDING(...)                                                    \
  EXPECT_FAILURE(Dev.blockHostUntilDone(), Hazard, __VA_ARGS__)

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CHECKER_FIXTURE_H
