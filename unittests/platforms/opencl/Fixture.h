//===- Fixture.h - A device, and its driver's calls -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_PLATFORMS_OPENCL_FIXTURE_H
#define STREAMEXECUTOR_UNITTESTS_PLATFORMS_OPENCL_FIXTURE_H

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "platforms/opencl/Loader.h"
#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/platforms/opencl/OpenCLInterop.h"

#include <functional>
#include <optional>
#include <string>
#include <utility>

namespace streamexecutor::conformance {

/// The first OpenCL device. These tests link the platform in, and call the
/// driver through its table.
class OpenCLTest : public testing::Test {
protected:
  void SetUp() override {
    Expected<Platform *> Found = PlatformManager::getPlatformByName("opencl");
    if (!Found)
      GTEST_SKIP() << consumeAndGetMessage(Found.takeError());
    ASSERT_OK(opencl::openLoader());
    for (size_t I = 0; !Dev && I < (*Found)->getDeviceCount(); ++I) {
      const Device Candidate = must((*Found)->getDevice(I));
      Id = must(opencl::getDeviceId(Candidate));
      if (ask<cl_device_type>(CL_DEVICE_TYPE) & getWantedTypes())
        Dev = Candidate;
    }
    if (!Dev)
      GTEST_SKIP() << "no OpenCL device is of the type that this needs";
    Context = must(opencl::getNative(*Dev));
    Alignment = ask<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  }

  virtual cl_device_type getWantedTypes() const { return CL_DEVICE_TYPE_ALL; }

  template <typename T> T ask(cl_device_info Key) const {
    T Value = {};
    must(opencl::CL.clGetDeviceInfo.get(Value, Id, Key));
    return Value;
  }

  /// PoCL's major version if it runs the device on the CPU, or else zero.
  int getPoCLVersion() const {
    std::string Driver;
    must(opencl::CL.clGetPlatformInfo.get(
        Driver, ask<cl_platform_id>(CL_DEVICE_PLATFORM), CL_PLATFORM_NAME));
    return Driver == "Portable Computing Language" &&
                   (ask<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU)
               ? std::stoi(ask<std::string>(CL_DRIVER_VERSION))
               : 0;
  }

  opencl::OwnedBuffer createBuffer(size_t Bytes, cl_mem_flags Flags = 0) const {
    opencl::OwnedBuffer Made;
    must(
        Made.create(opencl::CL.clCreateBuffer, Context, Flags, Bytes, nullptr));
    return Made;
  }

  static opencl::OwnedBuffer createSubBuffer(const opencl::OwnedBuffer &Parent,
                                             cl_buffer_region Region) {
    opencl::OwnedBuffer Made;
    must(Made.create(opencl::CL.clCreateSubBuffer, Parent.get(),
                     cl_mem_flags(0), CL_BUFFER_CREATE_TYPE_REGION, &Region));
    return Made;
  }

  std::optional<Device> Dev;
  cl_device_id Id = nullptr;
  cl_context Context = nullptr;
  /// Of a sub-buffer, in bytes.
  size_t Alignment = 0;
};

/// The first OpenCL device that is the CPU.
class OpenCLOnCPU : public OpenCLTest {
  cl_device_type getWantedTypes() const override { return CL_DEVICE_TYPE_CPU; }
};

/// While this lives, the platform's calls of one entry point go to a function,
/// which may pass them on to Real. None may be under way when it begins or
/// ends.
template <auto Entry, typename Pointer = decltype((opencl::CL.*Entry).Raw)>
class Intercept;

template <auto Entry, typename R, typename... Ts>
class Intercept<Entry, R (*)(Ts...)> {
public:
  explicit Intercept(std::function<R(Ts...)> Replacement) {
    Handler = std::move(Replacement);
    Real = (opencl::CL.*Entry).Raw;
    (opencl::CL.*Entry).Raw = [](Ts... Arguments) {
      return Handler(Arguments...);
    };
  }
  Intercept(const Intercept &) = delete;
  Intercept &operator=(const Intercept &) = delete;
  ~Intercept() { (opencl::CL.*Entry).Raw = Real; }

  static inline R (*Real)(Ts...) = nullptr;

private:
  static inline std::function<R(Ts...)> Handler;
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_PLATFORMS_OPENCL_FIXTURE_H
