//===- CodeLifetimeTest.cpp - Where compiled code is kept -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Files.h"
#include "platforms/ptx-cpu/Fixture.h"

#include <filesystem>
#include <fstream>

namespace streamexecutor::conformance {
namespace {

namespace fs = std::filesystem;

/// The bytes that are executable and that come from no file.
uint64_t countGeneratedBytes() {
  std::ifstream Maps("/proc/self/maps");
  uint64_t Total = 0;
  for (std::string Line; std::getline(Maps, Line);) {
    const auto [Range, Rest] = llvm::StringRef(Line).rtrim().split(' ');
    if (Rest.take_front(3) == "r-x" && Rest.take_back(2) == " 0")
      Total += std::stoull(Range.split('-').second.str(), nullptr, 16) -
               std::stoull(Range.str(), nullptr, 16);
  }
  return Total;
}

TEST_F(PTXOnCPU, CodeIsUnmappedWithItsKernel) {
  auto RunMany = [](unsigned First) {
    // The device keeps fewer dropped modules than this.
    for (unsigned I = First; I < First + 40; ++I)
      ASSERT_OK(run("st.u32 [%p], %t; // " + std::to_string(I) + "\n"));
  };
  RunMany(0);
  const uint64_t Before = countGeneratedBytes();
  RunMany(100);
  RunMany(200);
  EXPECT_GT(Before, 0U);
  EXPECT_LT(countGeneratedBytes(), Before * 3 / 2);
}

class PTXCache : public PTXOnCPU {
protected:
  void SetUp() override {
    PTXOnCPU::SetUp();
    llvm::SmallString<128> Path;
    ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("ptx-cache", Path));
    Directory = Path.str().str();
    if (const char *Old = getenv("SE_CACHE_DIR"))
      Previous = Old;
    setenv("SE_CACHE_DIR", Directory.c_str(), 1);
  }

  void TearDown() override {
    setenv("SE_CACHE_DIR", Previous.c_str(), 1);
    fs::remove_all(Directory);
  }

  /// Each module has text and variables of its own.
  static void runWith(unsigned Variable, unsigned Constant) {
    static unsigned Count = 0;
    expectResults(
        "ld.global.u32 %v, [g]; ld.const.u32 %t, [c]; add.u32 %v, %v, %t; "
        "mov.u32 %t, %tid.x;"
        "add.u32 %v, %v, " +
            std::to_string(Constant) + "; // " + std::to_string(Count++) + "\n",
        [=](unsigned) { return Variable + 5 + Constant; },
        ".const .u32 c = 5; .global .u32 g = " + std::to_string(Variable) +
            ";");
  }

  std::map<fs::path, llvm::sys::fs::UniqueID> listEntries() const {
    std::map<fs::path, llvm::sys::fs::UniqueID> Entries;
    for (const fs::path &File : fs::directory_iterator(Directory))
      if (!File.has_extension())
        llvm::sys::fs::getUniqueID(File.string(), Entries[File]);
    return Entries;
  }

  std::string Directory, Previous;
};

TEST_F(PTXCache, CodeServesAModuleWhoseVariablesLieElsewhere) {
  runWith(1, 10);
  const auto Stored = listEntries();
  runWith(2, 10);
  EXPECT_FALSE(Stored.empty());
  EXPECT_EQ(listEntries(), Stored);
}

TEST_F(PTXCache, AKernelThatDiffersInOneConstantGetsItsOwnAnswer) {
  runWith(1, 10);
  runWith(1, 11);
}

TEST_F(PTXCache, DamagedCodeIsCompiledAgain) {
  runWith(1, 10);
  const auto Stored = listEntries();
  for (const auto &Entry : Stored)
    std::fstream(Entry.first).seekp(100) << "damage";
  runWith(1, 10);
  for (const auto &Entry : listEntries())
    EXPECT_FALSE(
        must(readFile(Entry.first.string()))->getBuffer().contains("damage"));
}

} // namespace
} // namespace streamexecutor::conformance
