//===- Fixture.h - Calls the wrappers as MLIR's code does -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_MLIR_FIXTURE_H
#define STREAMEXECUTOR_UNITTESTS_MLIR_FIXTURE_H

#include "FakeCUDA/Control.h"
#include "Wrappers.h"
#include "streamexecutor-c/Device.h"

#include <cstdlib>
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <numeric>

namespace streamexecutor::mgpu {

using Words = std::vector<uint32_t>;

inline const std::string PTXHeader =
    ".version 7.8\n.target sm_80\n.address_size 64\n";

/// `step` takes each word to three times itself plus a value, so the result
/// shows the order of launches. The fake driver knows it and `fault` by name.
inline const std::string Kernels = PTXHeader + R"(
.visible .entry step(.param .u64 data, .param .u32 count, .param .u32 value) {
  .reg .pred %out; .reg .u32 %i, %n, %v, %old; .reg .u64 %at;
  mov.u32 %i, %ctaid.x; mov.u32 %n, %ntid.x; mov.u32 %v, %tid.x;
  mad.lo.u32 %i, %i, %n, %v;
  ld.param.u32 %n, [count]; setp.ge.u32 %out, %i, %n; @%out ret;
  ld.param.u64 %at, [data]; mad.wide.u32 %at, %i, 4, %at;
  ld.param.u32 %v, [value]; ld.u32 %old, [%at];
  mad.lo.u32 %v, %old, 3, %v; st.u32 [%at], %v;
}
.visible .entry fault() { trap; }
.visible .entry linger() {
  .reg .pred %early; .reg .u64 %now, %end;
  mov.u64 %end, %globaltimer; add.u64 %end, %end, 20000000;
again:
  mov.u64 %now, %globaltimer; setp.lt.u64 %early, %now, %end; @%early bra again;
}
)";

inline Words makeWords(size_t Count) {
  Words Made(Count);
  std::iota(Made.begin(), Made.end(), 1);
  return Made;
}

/// What launches of `step` with these values make of the words.
inline Words afterSteps(Words Data, const Words &Values) {
  for (uint32_t &Word : Data)
    for (const uint32_t Value : Values)
      Word = Word * 3 + Value;
  return Data;
}

/// Tests on the platform that SE_PLATFORM names.
class MLIR : public testing::Test {
protected:
  void SetUp() override {
    testing::FLAGS_gtest_death_test_style = "threadsafe";
    if (!hasDevice(0))
      GTEST_SKIP() << "the platform has no device";
    Module = mgpuModuleLoadJIT(Kernels.c_str(), 2);
  }

  void TearDown() override {
    for (void *Address : Allocated)
      mgpuMemFree(Address, nullptr);
    mgpuModuleUnload(Module);
  }

  static bool hasDevice(size_t Index) {
    se_device *Device = nullptr;
    se_error_release(
        se_device_open(std::getenv("SE_PLATFORM"), Index, &Device));
    se_device_release(Device);
    return Device;
  }

  /// Null unless the driver is the fake, which runs only the kernels it knows.
  static fakecuda::Control *getFake() {
    void *Driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    void *Get = Driver ? dlsym(Driver, "getFakeCUDAControl") : nullptr;
    return Get ? reinterpret_cast<decltype(&getFakeCUDAControl)>(Get)()
               : nullptr;
  }

  /// The memory is freed when the test ends.
  uint32_t *upload(const Words &Data) {
    const size_t Bytes = Data.size() * sizeof(uint32_t);
    Allocated.push_back(mgpuMemAlloc(Bytes, nullptr, false));
    mgpuMemcpy(Allocated.back(), Data.data(), Bytes, nullptr);
    return static_cast<uint32_t *>(Allocated.back());
  }

  static Words download(const void *From, size_t Count, void *On = nullptr) {
    Words Data(Count);
    mgpuMemcpy(Data.data(), From, Count * sizeof(uint32_t), On);
    return Data;
  }

  static void launchStep(void *From, void *On, void *Data, uint32_t Count,
                         uint32_t Value) {
    void *Parameters[] = {&Data, &Count, &Value};
    mgpuLaunchKernel(mgpuModuleGetFunction(From, "step"), (Count + 63) / 64, 1,
                     1, 64, 1, 1, 0, On, Parameters, nullptr, 3);
  }

  /// Queues enough for work that does not wait for it to overtake it, and
  /// returns the values of its steps.
  Words keepBusy(void *On, void *Data) const {
    mgpuLaunchKernel(mgpuModuleGetFunction(Module, "linger"), 1, 1, 1, 1, 1, 1,
                     0, On, nullptr, nullptr, 0);
    Words Values = makeWords(8);
    for (const uint32_t Value : Values)
      launchStep(Module, On, Data, Many, Value);
    return Values;
  }

  /// What a gpu.launch with no token does.
  static void stepAndWait(void *From, void *Data, uint32_t Count,
                          uint32_t Value) {
    void *On = mgpuStreamCreate();
    launchStep(From, On, Data, Count, Value);
    mgpuStreamSynchronize(On);
    mgpuStreamDestroy(On);
  }

  /// Between these two, errors are collected and do not end the process.
  static void collectErrors() {
    setenv("SE_MLIR_KEEP_GOING", "1", 1);
    testing::internal::CaptureStderr();
  }
  static void expectErrors(std::initializer_list<const char *> Phrases) {
    unsetenv("SE_MLIR_KEEP_GOING");
    const std::string Printed = testing::internal::GetCapturedStderr();
    size_t At = 0;
    for (const char *Phrase : Phrases) {
      At = Printed.find(Phrase, At);
      ASSERT_NE(At++, std::string::npos) << Phrase << " is not in\n" << Printed;
    }
  }

  static constexpr uint32_t Many = 1 << 12;
  void *Module = nullptr;

private:
  std::vector<void *> Allocated;
};

} // namespace streamexecutor::mgpu

#endif // STREAMEXECUTOR_UNITTESTS_MLIR_FIXTURE_H
