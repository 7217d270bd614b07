//===- ModuleCacheTest.cpp - Sharing modules, and keeping dropped ones ----===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Code/ModuleCache.h"
#include "Conformance/Kernels.h"
#include "Core/ManualDevice.h"
#include "Support/SimpleDriver.h"

namespace streamexecutor::conformance {
namespace {

/// Takes any text, and counts what is done with it.
struct CountingDevice final : ManualDevice {
  CountingDevice() : ManualDevice(1024) {
    Properties.ImageFormats = SE_IMAGE_PTX | SE_IMAGE_OPENCL_C;
  }
  Error loadModule(const SE_Image &, SE_ModuleInfo &Info) override {
    ++Loads;
    ++Live;
    Info.Handle = this;
    Info.Flags = Flags;
    return Error::success();
  }
  Error resetModule(void *) override {
    ++Resets;
    return CanReset ? Error::success() : make_error("it cannot be reset");
  }
  void destroy(SE_ObjectKind Kind, void *Handle) override {
    if (Kind == SE_OBJECT_MODULE)
      --Live;
    else
      ManualDevice::destroy(Kind, Handle);
  }

  std::atomic<size_t> Loads{0}, Resets{0}, Live{0};
  uint32_t Flags = SE_MODULE_REUSABLE;
  bool CanReset = true;
};

class ModuleCacheTest : public testing::Test {
protected:
  /// A platform's devices stay open, so each test has a platform of its own.
  Device open() {
    static int Count = 0;
    auto Made =
        std::make_shared<std::unique_ptr<CountingDevice>>(new CountingDevice);
    Backend = Made->get();
    const std::string Name = "counting-" + std::to_string(++Count);
    must(toError(PlatformManager::registerPlatform(Name, [Made] {
      return makeSimpleDriver(1, [Made](size_t) { return std::move(*Made); });
    })));
    return must(must(PlatformManager::getPlatformByName(Name))->getDevice(0));
  }
  Module load(size_t Number, const LoadOptions &Options = {}) const {
    return must(
        Dev.loadModule(makePTX("// " + std::to_string(Number)), Options));
  }

  CountingDevice *Backend = nullptr;
  const Device Dev = open();
};

TEST_F(ModuleCacheTest, ADroppedModuleIsResetInPlaceOfALoad) {
  {
    const Module First = load(0), Shared = load(0);
    EXPECT_EQ(Backend->Resets, 0U);
  }
  const Module Again = load(0), Shared = load(0);
  EXPECT_EQ(Backend->Loads, 1U);
  EXPECT_EQ(Backend->Resets, 1U);
  load(0, LoadOptions().setMaxRegisters(32));
  EXPECT_EQ(Backend->Loads, 2U);
}

TEST_F(ModuleCacheTest, OnlyTheLatestAreKept) {
  constexpr size_t Kept = detail::ModuleCache::MaxDropped;
  for (size_t I = 0; I <= Kept; ++I)
    load(I);
  EXPECT_EQ(Backend->Live, Kept);
  load(1);
  EXPECT_EQ(Backend->Loads, Kept + 1);
  load(0);
  EXPECT_EQ(Backend->Loads, Kept + 2);
}

TEST_F(ModuleCacheTest, LargeImagesCountForMore) {
  const std::string Padding(detail::ModuleCache::MaxDroppedBytes / 2, ' ');
  for (const char *Name : {"//a", "//b"})
    EXPECT_OK(Dev.loadModule(makePTX(Name + Padding + ".")));
  EXPECT_EQ(Backend->Live, 1U);
}

TEST_F(ModuleCacheTest, WhatCannotBeResetIsLoadedAgain) {
  Backend->CanReset = false;
  load(0);
  load(0);
  EXPECT_EQ(Backend->Loads, 2U);
  EXPECT_EQ(Backend->Live, 1U);
  Backend->Flags = 0;
  load(1);
  EXPECT_EQ(Backend->Live, 1U);
}

TEST_F(ModuleCacheTest, RunningOutOfMemoryEmptiesIt) {
  load(0);
  const auto Most = must(Dev.allocateDeviceMemory<char>(1000));
  EXPECT_FAILURE(Dev.allocateDeviceMemory<char>(1000), OutOfMemory, "full");
  EXPECT_EQ(Backend->Live, 0U);
}

TEST_F(ModuleCacheTest, ABackendOfTheProgramsOwnKeepsNothing) {
  CountingDevice Own;
  const Device Wrapped(&Own);
  EXPECT_OK(Wrapped.loadModule(makePTX("")));
  EXPECT_EQ(Own.Live, 0U);
}

TEST_F(ModuleCacheTest, SourceThatReadsFilesIsNeverShared) {
  const char *Source = "#include \"a.h\"\nkernel void k() {}";
  {
    const Module A = must(Dev.loadModule(Source)),
                 B = must(Dev.loadModule(Source));
    EXPECT_EQ(Backend->Loads, 2U);
  }
  EXPECT_EQ(Backend->Live, 0U);
}

TEST_F(ModuleCacheTest, APlatformThatIgnoresOptionsIsRefused) {
  const char *Source = "#include \"a.h\"\nkernel void k() {}";
  EXPECT_FAILURE(Dev.loadModule(Source, LoadOptions().addIncludePath("a")),
                 Unsupported, "no include paths");
  EXPECT_FAILURE(
      Dev.loadModule(Source, LoadOptions().setLanguageVersion("2.0")),
      Unsupported, "no language version");
  EXPECT_OK(Dev.loadModule(Source,
                           LoadOptions().setDirectory("a").addDefinition("A")));
}

TEST_F(ModuleCacheTest, ThreadsLoadAndDropAtOnce) {
  runOnThreads(4, [&](unsigned Thread) {
    for (size_t I = 0; I < 2000; ++I)
      load(I % 7 ? I % 3 : I, LoadOptions().setPrivate(Thread == 0));
  });
  EXPECT_EQ(Backend->Live, detail::ModuleCache::MaxDropped);
  EXPECT_GT(Backend->Resets, 0U);
}

} // namespace
} // namespace streamexecutor::conformance
