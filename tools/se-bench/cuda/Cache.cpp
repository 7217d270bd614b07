//===- Cache.cpp - Storing into the disk cache ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Compare.h"
#include "Support/Files.h"
#include "streamexecutor/platforms/cuda/CUDACompiler.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

#include <filesystem>

namespace streamexecutor::bench {

namespace {

/// Links a new module, as small as can be, so that the store is much of the
/// cost.
void linkNewModule(const cuda::CacheOptions &Cache) {
  static unsigned Number = 0;
  const std::string Text = ".version 8.0\n.target sm_90\n.address_size 64\n"
                           ".visible .global .u32 v" +
                           std::to_string(1000000 + ++Number) + ";\n";
  // With a driver, nvJitLink would also store into a cache of its own.
  getOrDie(cuda::link({{cuda::CodeFormat::PTX, Text}},
                      {"sm_90", {"-no-cache"}, Cache}));
}

/// Linking so many would take minutes. Instead, one real entry gives the
/// others their names and their size, and the cache has to count them anew.
/// Returns the bytes that they take.
uint64_t fillCache(const std::string &Directory, unsigned Count) {
  namespace fs = std::filesystem;
  linkNewModule({true, Directory});
  std::string Model;
  for (const fs::directory_entry &File : fs::directory_iterator(Directory))
    if (File.path().string().size() > Model.size())
      Model = File.path();
  const uint64_t Bytes = fs::file_size(Model);
  fs::remove_all(Directory);
  fs::create_directory(Directory);
  Model.resize(Model.size() - 8);
  for (unsigned I = 0; I < Count; ++I) {
    const std::string Path = Model + llvm::formatv("{0:x-8}", I).str();
    dieIfError(writeFile(Path, ""));
    fs::resize_file(Path, Bytes);
  }
  return Count * Bytes;
}

/// `full` has 100,000 entries and room for more. `evicting` has as many, and
/// no room. `uncached` is the link alone. Each time is the mean of a batch.
void cacheStore(benchmark::State &State) {
  constexpr unsigned Entries = 100000, Batch = 25;
  llvm::SmallString<64> Root;
  dieIfError(llvm::errorCodeToError(
      llvm::sys::fs::createUniqueDirectory("se-bench", Root)));
  const cuda::CacheOptions Empty = {true, (Root + "/empty").str()},
                           Full = {true, (Root + "/full").str()};
  cuda::CacheOptions Evicting = {true, (Root + "/evicting").str()};
  fillCache(Full.Directory, Entries);
  Evicting.MaxBytes = fillCache(Evicting.Directory, Entries);
  auto Store = [](const cuda::CacheOptions &Cache) {
    return [Cache] {
      return timeOf([&] {
               for (unsigned I = 0; I < Batch; ++I)
                 linkNewModule(Cache);
             }) /
             Batch;
    };
  };
  // The first store scans the directory, as one does in each 100,000 evictions.
  State.counters["scan"] = timeOf([&] { linkNewModule(Evicting); });
  compare(State, {{"uncached", Store({false, ""})},
                  {"empty", Store(Empty)},
                  {"full", Store(Full), "empty"},
                  {"evicting", Store(Evicting), "empty"}});
  llvm::sys::fs::remove_directories(Root);
}
BENCHMARK(cacheStore)->Name("cache/store")->Iterations(21);

} // namespace

} // namespace streamexecutor::bench
