//===- Fixture.h - Tests of the cuda platform -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Each runs on the GPU and on the fake driver, so that what the fake claims of
/// the driver is checked too. Only those that count or fail calls need the
/// fake.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_PLATFORMS_CUDA_FIXTURE_H
#define STREAMEXECUTOR_UNITTESTS_PLATFORMS_CUDA_FIXTURE_H

#include "Conformance/Kernels.h"
#include "Conformance/Testing.h"
#include "FakeCUDA/Control.h"
#include "platforms/cuda/Driver.h"
#include "streamexecutor/PlatformDevice.h"
#include "streamexecutor/platforms/cuda/CUDAInterop.h"

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <vector>

namespace streamexecutor::conformance {

using cuda::Driver;
using Words = std::vector<uint32_t>;

void *findEntryPoint(const char *Name, int Version);

/// An entry point that the platform has no use for.
#define SE_DRIVER(Name, Version)                                               \
  reinterpret_cast<PFN_##Name##_v##Version>(findEntryPoint(#Name, Version))

/// Null on a real driver.
fakecuda::Control *getFake();

#define SKIP_WITHOUT_FAKE()                                                    \
  if (!getFake())                                                              \
  GTEST_SKIP() << "it needs the fake driver"
#define SKIP_ON_FAKE()                                                         \
  if (getFake())                                                               \
  GTEST_SKIP() << "it needs a GPU"

#define SKIP_WITHOUT_PEERS()                                                   \
  if (!hasPeerGPUs())                                                          \
  GTEST_SKIP() << "it needs two GPUs that can reach each other"

/// Whether devices 0 and 1 exist, and can be given access to each other.
bool hasPeerGPUs();

CUcontext getCurrentContext();

/// The conformance kernels, for a target into whose code waits can be put.
std::string makeRewritablePTX();

/// Runs \p Call on another thread, in this thread's context.
std::future<void> startInContext(std::function<void()> Call);

/// Gives a call that should be blocked the time to show that it is not. A slow
/// machine cannot make this false.
bool staysBlocked(const std::future<void> &Call);

/// Runs \p Body in a new process, since it may lose the device, and expects it
/// to return \p Result.
void expectInChild(CUresult Result, const std::function<CUresult()> &Body);

using OwnedEvent = cuda::Owned<CUevent, &cuda::DriverAPI::cuEventDestroy>;
using cuda::OwnedExecutable;
using cuda::OwnedGraph;

template <typename T> CUdeviceptr getPointer(const Global<T> &Memory) {
  return cuda::toDevicePointer(must(cuda::getNative(Memory)));
}

/// A copy of one row between any two addresses.
CUDA_MEMCPY3D makeRawCopy(SE_CopyDirection Direction, void *From, void *To,
                          size_t Bytes);

/// A context of the test's own. It is not current.
class OwnContext {
public:
  explicit OwnContext(CUdevice Device = 0);
  OwnContext(const OwnContext &) = delete;
  OwnContext &operator=(const OwnContext &) = delete;
  ~OwnContext();

  CUcontext get() const { return Handle; }

private:
  CUcontext Handle = nullptr;
};

/// Device 0's primary context is current on the test's thread.
class CUDATest : public testing::Test {
protected:
  void SetUp() override;
  void TearDown() override;

  template <typename KernelT> KernelT load(llvm::StringRef Name) const {
    return must(Dev->createKernel<KernelT>(getSpec(Name)));
  }

  /// The kernel "nothing", from a module that is unloaded once it is dropped.
  Nothing loadUnkept() const;

  /// The kernel "step", from a new module into which the platform can put
  /// waits.
  Step loadStep(bool Overlaps = false) const;

  /// A new function of the current context, which the runtime has not seen.
  CUfunction loadRaw(const char *Name);

  std::optional<Device> Dev;
  Stream S;
  CUstream RawStream = nullptr;

private:
  std::vector<CUmodule> Modules;
};

/// Adds a PlatformDevice of the test's own, on device 0's primary context.
class CUDABackendTest : public CUDATest {
protected:
  void SetUp() override;
  void TearDown() override;

  std::unique_ptr<PlatformDriver> Devices;
  std::unique_ptr<PlatformDevice> Backend;
};

CUresult launchRaw(CUfunction Function, CUstream On, unsigned Blocks = 1,
                   unsigned SharedBytes = 0, void **Parameters = nullptr);

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_PLATFORMS_CUDA_FIXTURE_H
