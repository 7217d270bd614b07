//===- Fixture.h - What the compiler's tests share --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CUDACOMPILER_FIXTURE_H
#define STREAMEXECUTOR_UNITTESTS_CUDACOMPILER_FIXTURE_H

#include "Conformance/Testing.h"
#include "streamexecutor/platforms/cuda/CUDACompiler.h"

#include <filesystem>

namespace streamexecutor::conformance {

inline constexpr const char *Scale =
    "template <typename T> __global__ void scale(T *p) { *p *= FACTOR; }";

/// Sets an environment variable while it lives.
class TemporaryVariable {
public:
  TemporaryVariable(const char *Name, const std::string &Value) : Name(Name) {
    if (const char *Current = getenv(Name))
      Before = Current;
    setenv(Name, Value.c_str(), /*replace=*/1);
  }
  TemporaryVariable(const TemporaryVariable &) = delete;
  TemporaryVariable &operator=(const TemporaryVariable &) = delete;
  ~TemporaryVariable() {
    Before ? setenv(Name, Before->c_str(), /*replace=*/1) : unsetenv(Name);
  }

private:
  const char *Name;
  std::optional<std::string> Before;
};

class Compiler : public testing::Test {
protected:
  void SetUp() override {
    Options.Architecture = "sm_90";
    Options.Output = cuda::CodeFormat::PTX;
    Options.Flags = {"-DFACTOR=12345"};
    Options.Instantiations = {"scale<int>"};
    Options.Cache.Directory = Directory.getPath("cache");
  }

  void TearDown() override { std::filesystem::current_path(FirstDirectory); }

  /// Writes a file, and the directories that lead to it. Returns its path.
  std::string put(const std::string &Name, llvm::StringRef Text = "") const {
    std::filesystem::create_directories(
        std::filesystem::path(Directory.getPath(Name)).parent_path());
    return Directory.write(Name, Text);
  }

  /// The files in the cache, other than its ledger.
  std::vector<std::filesystem::path> listEntries() const {
    std::vector<std::filesystem::path> Entries;
    for (const auto &File :
         std::filesystem::directory_iterator(Options.Cache.Directory))
      if (File.path().extension() != ".ledger")
        Entries.push_back(File.path());
    return Entries;
  }

  /// Compiles, checks the code, and says whether it came from the cache.
  bool isCached(const std::string &Source = Scale,
                const char *Factor = "12345") const {
    const cuda::CompiledCode Result = must(cuda::compile(Source, Options));
    EXPECT_NE(Result.Code.find(Factor), std::string::npos) << Source;
    EXPECT_EQ(Result.Symbols, std::vector<std::string>{"_Z5scaleIiEvPT_"});
    return Result.IsFromCache;
  }

  /// The source that is \p Lines and then Scale must be compiled anew, and
  /// must then come from the cache.
  void expectNew(const std::string &Lines, const char *Factor) const {
    EXPECT_FALSE(isCached(Lines + '\n' + Scale, Factor)) << Lines;
    EXPECT_TRUE(isCached(Lines + '\n' + Scale, Factor)) << Lines;
  }

  void expectNeverCached(const std::string &Lines, const char *Factor) const {
    for (int Round = 0; Round < 2; ++Round)
      EXPECT_FALSE(isCached(Lines + '\n' + Scale, Factor)) << Lines;
  }

  const std::filesystem::path FirstDirectory = std::filesystem::current_path();
  TemporaryDirectory Directory;
  cuda::CompileOptions Options;
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CUDACOMPILER_FIXTURE_H
