//===- ExtensionsTest.cpp - What only some drivers can tell ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/opencl/Fixture.h"
#include "platforms/opencl/OpenCLDevice.h"

#include <map>

namespace streamexecutor::conformance {
namespace {

class OpenCLExtensions : public OpenCLTest {
protected:
  template <typename T, size_t N>
  static std::string toBytes(const T (&Values)[N]) {
    return {reinterpret_cast<const char *>(Values), sizeof(Values)};
  }

  /// Gives \p Body a device that lists \p Names, and answers for all of them.
  void pretend(const std::string &Names,
               const std::function<void(PlatformDevice &)> &Body) const {
    const std::map<cl_device_info, std::string> Answers = {
        {CL_DEVICE_EXTENSIONS, Names + '\0'},
        {0x106A, std::string(16, 7)},
        {0x410F, toBytes<cl_uint>({1, 0x3B, 2, 3})},
        {0x4039, toBytes<size_t>({5, 4})}};
    using Info = Intercept<&opencl::LoaderAPI::clGetDeviceInfo>;
    const Info Stub([&](cl_device_id Of, cl_device_info Key, size_t Room,
                        void *Value, size_t *Bytes) {
      const auto Found = Answers.find(Key);
      if (Found == Answers.end())
        return Info::Real(Of, Key, Room, Value, Bytes);
      if (Bytes)
        *Bytes = Found->second.size();
      if (Value && Room < Found->second.size())
        return CL_INVALID_VALUE;
      if (Value)
        llvm::copy(Found->second, static_cast<char *>(Value));
      return CL_SUCCESS;
    });
    Body(*must(opencl::openInContext(Context, Id, 0)));
  }
};

TEST_F(OpenCLExtensions, ThoseListedAreAsked) {
  pretend(
      "cl_khr_device_uuid  cl_amd_device_attribute_query cl_khr_pci_bus_info",
      [](PlatformDevice &Backend) {
        EXPECT_EQ(llvm::count(Backend.getProperties().UUID, 7), 16);
        EXPECT_STREQ(Backend.getProperties().PCIAddress, "0001:3b:02.3");
        EXPECT_EQ(must(Backend.getFreeMemory()), 5U << 10);
      });
}

TEST_F(OpenCLExtensions, OthersAreNot) {
  pretend("cl_khr_device_uuid2", [](PlatformDevice &Backend) {
    EXPECT_EQ(llvm::count(Backend.getProperties().UUID, 0), 16);
    EXPECT_STREQ(Backend.getProperties().PCIAddress, "");
    EXPECT_FAILURE(Backend.getFreeMemory(), Unsupported, "free memory");
  });
}

} // namespace
} // namespace streamexecutor::conformance
