//===- Fixture.h - A test that runs on every device -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CONFORMANCE_FIXTURE_H
#define STREAMEXECUTOR_UNITTESTS_CONFORMANCE_FIXTURE_H

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"

#include <optional>

namespace streamexecutor::conformance {

struct Target {
  std::string PlatformName;
  size_t Ordinal = 0;
  /// Set if the platform has no device here, which makes each test a skip.
  std::string SkipReason;

  friend std::ostream &operator<<(std::ostream &OS, const Target &T) {
    return OS << T.PlatformName << ' ' << T.Ordinal;
  }
};

/// The devices that the command line chooses.
std::vector<Target> getTargets();
std::string getTargetName(const testing::TestParamInfo<Target> &Info);

/// For what holds on any platform, a dry run included.
class DeviceTest : public testing::TestWithParam<Target> {
protected:
  void SetUp() override;

  const Device &getDevice() const { return *Dev; }
  const DeviceProperties &getProperties() const { return Dev->getProperties(); }
  bool takes(SE_ImageFormat Format) const {
    return getProperties().ImageFormats & Format;
  }
  /// Whether the platform implements plugin ABI 1.2.
  bool isOfABI12() const {
    return !llvm::errorToBool(makeStream().isDone().takeError());
  }
  bool runsWork() const { return GetParam().PlatformName != "dry-run"; }

  /// Another device of the platform, if there is one, and else of another.
  Device getOtherDevice() const;
  /// The test kernels as an image for loadModule. It is empty if the device
  /// takes none.
  llvm::StringRef getImage() const;

  Stream makeStream() const { return must(Dev->createStream()); }
  template <typename KernelT> KernelT load(llvm::StringRef Name) const {
    return must(Dev->createKernel<KernelT>(getSpec(Name)));
  }
  template <typename T> Global<T> allocate(size_t Count) const {
    return must(Dev->allocateDeviceMemory<T>(Count));
  }
  template <typename T> Global<T> upload(const std::vector<T> &Values) const {
    return conformance::upload(*Dev, Values);
  }
  template <typename T>
  std::vector<T> download(const detail::DeviceRange<T> &Memory) const {
    return conformance::download(*Dev, Memory);
  }

  std::optional<Device> Dev;
  Stream S;
};

/// For what needs work to be run.
class RunningTest : public DeviceTest {
protected:
  void SetUp() override;
};

using Words = std::vector<uint32_t>;

#define SE_CONFORMANCE_SUITE(Name, Base)                                       \
  class Name : public Base {};                                                 \
  INSTANTIATE_TEST_SUITE_P(, Name, testing::ValuesIn(getTargets()),            \
                           getTargetName)

#define SKIP_UNLESS(Condition)                                                 \
  if (!(Condition))                                                            \
  GTEST_SKIP() << "it needs: " #Condition

/// Expects \p Body, in a new process, to lead to an exit with status 0.
#define EXPECT_CLEAN_EXIT(Body)                                                \
  EXPECT_EXIT(                                                                 \
      {                                                                        \
        (Body)();                                                              \
        std::exit(testing::Test::HasFailure());                                \
      },                                                                       \
      testing::ExitedWithCode(0), "")

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CONFORMANCE_FIXTURE_H
