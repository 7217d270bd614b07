//===- Fixture.cpp - Tests of the cuda platform ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Fixture.h"
#include "Support/SharedLibrary.h"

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

OwnContext::OwnContext() {
  must(cuda::check(SE_DRIVER(cuCtxCreate, 3020)(&Handle, 0, 0), "cuCtxCreate"));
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

CUfunction CUDATest::loadRaw(const char *Name) {
  CUfunction Function = nullptr;
  must(Driver.cuModuleLoadDataEx(&Modules.emplace_back(), KernelsPTX, 0,
                                 nullptr, nullptr));
  must(Driver.cuModuleGetFunction(&Function, Modules.back(), Name));
  return Function;
}

CUresult launchRaw(CUfunction Function, CUstream On, unsigned Blocks,
                   unsigned SharedBytes, void **Parameters) {
  const CUlaunchConfig Config = {Blocks, 1,           1,  1,       1,
                                 1,      SharedBytes, On, nullptr, 0};
  return Driver.cuLaunchKernelEx.Raw(&Config, Function, Parameters, nullptr);
}

} // namespace streamexecutor::conformance
