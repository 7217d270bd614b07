//===- Fixture.cpp - Tests of the cuda platform ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"
#include "Support/SharedLibrary.h"
#include "platforms/cuda/Context.h"
#include "platforms/cuda/Transfers.h"
#include "streamexecutor/platforms/cuda/CUDAPlatform.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>

namespace streamexecutor::conformance {

template <typename F> static F *findExport(const char *Name) {
  return reinterpret_cast<F *>(
      must(SharedLibrary::open("libcuda.so.1")).findAddress(Name));
}

void *findEntryPoint(const char *Name, int Version) {
  void *Address = nullptr;
  findExport<decltype(cuGetProcAddress)>("cuGetProcAddress_v2")(
      Name, &Address, Version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
  return Address;
}

fakecuda::Control *getFake() {
  static auto *Get =
      findExport<decltype(getFakeCUDAControl)>("getFakeCUDAControl");
  return Get ? Get() : nullptr;
}

CUcontext getCurrentContext() {
  CUcontext Current = nullptr;
  must(Driver.cuCtxGetCurrent(&Current));
  return Current;
}

bool hasPeerGPUs() {
  int CanAccess = 0;
  if (Driver.DeviceCount > 1)
    must(Driver.cuDeviceCanAccessPeer(&CanAccess, 0, 1));
  return CanAccess;
}

std::future<void> startInContext(std::function<void()> Call) {
  return std::async(std::launch::async,
                    [Context = getCurrentContext(), Call = std::move(Call)] {
                      const cuda::ContextScope Scope(Context);
                      Call();
                    });
}

bool staysBlocked(const std::future<void> &Call) {
  return Call.wait_for(std::chrono::milliseconds(30)) ==
         std::future_status::timeout;
}

void expectInChild(CUresult Result, const std::function<CUresult()> &Body) {
  // The child of a plain fork could not use the driver.
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  auto Report = [&] {
    std::fprintf(stderr, "result %d.", Body());
    std::_Exit(0);
  };
  EXPECT_EXIT(Report(), testing::ExitedWithCode(0),
              "result " + std::to_string(Result) + "\\.");
}

CUDA_MEMCPY3D makeRawCopy(SE_CopyDirection Direction, void *From, void *To,
                          size_t Bytes) {
  return cuda::translateCopy({sizeof(SE_Copy),
                              Direction,
                              {From, 0, Bytes},
                              {To, 0, Bytes},
                              {Bytes, 1, 1},
                              {},
                              {}});
}

OwnContext::OwnContext(CUdevice Device) {
  must(cuda::check(SE_DRIVER(cuCtxCreate, 3020)(&Handle, 0, Device),
                   "cuCtxCreate"));
  must(Driver.cuCtxPopCurrent(&Handle));
}

OwnContext::~OwnContext() { SE_DRIVER(cuCtxDestroy, 4000)(Handle); }

void CUDATest::SetUp() {
  Expected<Platform *> Found = PlatformManager::getPlatformByName("CUDA");
  if (!Found)
    GTEST_SKIP() << consumeAndGetMessage(Found.takeError());
  Dev = must((*Found)->getDevice(0));
  S = must(Dev->createStream());
  RawStream = must(cuda::getNative(S));
  must(Driver.cuCtxPushCurrent(must(cuda::getNative(*Dev))));
}

void CUDATest::TearDown() {
  if (!Dev)
    return;
  S = {};
  for (CUmodule Loaded : Modules)
    EXPECT_OK(Driver.cuModuleUnload(Loaded));
  CUcontext Popped = nullptr;
  EXPECT_OK(Driver.cuCtxPopCurrent(&Popped));
  EXPECT_EQ(Popped, must(cuda::getNative(*Dev)));
  if (getFake()) {
    EXPECT_EQ(getFake()->takeViolations(), std::vector<std::string>());
  }
}

Nothing CUDATest::loadUnkept() const {
  // The platform cannot reset a range of variables.
  return must(must(Dev->loadModule(makePTX(
                       ".const .u32 range<2>; .entry nothing() { ret; }")))
                  .getKernel<Nothing>("nothing"));
}

std::string makeRewritablePTX() {
  std::string Text = KernelsPTX;
  return Text.replace(0, Text.find(".address_size"),
                      ".version 6.3\n.target sm_75\n");
}

Step CUDATest::loadStep(bool Overlaps) const {
  static int Count = 0;
  const std::string Text =
      makeRewritablePTX() + "// " + std::to_string(++Count);
  return must(must(Dev->loadModule(Text, LoadOptions().setOverlap(Overlaps)))
                  .getKernel<Step>("step"));
}

CUfunction CUDATest::loadRaw(const char *Name) {
  CUfunction Function = nullptr;
  must(Driver.cuModuleLoadDataEx(&Modules.emplace_back(), KernelsPTX, 0,
                                 nullptr, nullptr));
  must(Driver.cuModuleGetFunction(&Function, Modules.back(), Name));
  return Function;
}

void CUDABackendTest::SetUp() {
  CUDATest::SetUp();
  if (!Dev)
    return;
  Devices = must(cuda::createDriver());
  Backend = must(Devices->openDevice(0));
}

void CUDABackendTest::TearDown() {
  Backend.reset();
  CUDATest::TearDown();
}

CUresult launchRaw(CUfunction Function, CUstream On, unsigned Blocks,
                   unsigned SharedBytes, void **Parameters) {
  const CUlaunchConfig Config = {Blocks, 1,           1,  1,       1,
                                 1,      SharedBytes, On, nullptr, 0};
  return Driver.cuLaunchKernelEx.Raw(&Config, Function, Parameters, nullptr);
}

} // namespace streamexecutor::conformance
