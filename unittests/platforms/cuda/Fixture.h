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
#include "streamexecutor/platforms/cuda/CUDAInterop.h"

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

CUcontext getCurrentContext();

/// A context of the test's own on device 0. It is not current.
class OwnContext {
public:
  OwnContext();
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

  /// A new function of the current context, which the runtime has not seen.
  CUfunction loadRaw(const char *Name);

  std::optional<Device> Dev;
  Stream S;
  CUstream RawStream = nullptr;

private:
  std::vector<CUmodule> Modules;
};

CUresult launchRaw(CUfunction Function, CUstream On, unsigned Blocks = 1,
                   unsigned SharedBytes = 0, void **Parameters = nullptr);

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_PLATFORMS_CUDA_FIXTURE_H
