//===- CacheDirectoryTest.cpp - What the cache keeps ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Cache/CacheDirectory.h"
#include "CUDACompiler/Fixture.h"

#include <random>

namespace streamexecutor::conformance {
namespace {

using namespace cuda;

EntryHash makeHash(unsigned Number) {
  return {static_cast<uint8_t>(Number), static_cast<uint8_t>(Number >> 8)};
}

uint64_t sumSizes(const std::vector<std::filesystem::path> &Files) {
  uint64_t Bytes = 0;
  for (const std::filesystem::path &File : Files)
    Bytes += std::filesystem::file_size(File);
  return Bytes;
}

TEST_F(Compiler, EvictionIsThatOfAPlainList) {
  constexpr uint64_t Limit = 1000;
  const CacheDirectory Cache(Options.Cache.Directory);
  // Each is a number and a size. The one used last is at the end.
  std::vector<std::pair<unsigned, size_t>> Model;
  auto Time =
      std::filesystem::file_time_type::clock::now() - std::chrono::hours(1);
  std::mt19937 Random(1);
  for (int Step = 0; Step < 400; ++Step) {
    const unsigned Number = Random() % 40;
    const auto Old =
        llvm::find_if(Model, [&](auto E) { return E.first == Number; });
    if (Old != Model.end() && Random() % 4) {
      std::rotate(Old, Old + 1, Model.end());
    } else {
      if (Old != Model.end())
        Model.erase(Old);
      Model.emplace_back(Number, 1 + Random() % 120);
      Cache.store(makeHash(Number), std::string(Model.back().second, 'x'),
                  Limit);
    }
    // The file system's own clock is too coarse to order these.
    std::filesystem::last_write_time(
        Directory.getPath("cache/" +
                          CacheDirectory::getFileName(makeHash(Number))),
        Time += std::chrono::seconds(2));
    size_t Total = 0;
    for (size_t I = Model.size(); I--;)
      if ((Total += Model[I].second) > Limit)
        Model.erase(Model.begin() + I);
    ASSERT_EQ(listEntries().size(), Model.size()) << Step;
    for (const auto &Kept : Model)
      ASSERT_TRUE(Cache.read(makeHash(Kept.first))) << Step;
  }
}

TEST_F(Compiler, HitCountsAsAUse) {
  EXPECT_FALSE(isCached());
  const std::filesystem::path Entry = listEntries().at(0);
  const auto Earlier =
      std::filesystem::last_write_time(Entry) - std::chrono::hours(1);
  std::filesystem::last_write_time(Entry, Earlier);
  EXPECT_TRUE(isCached());
  EXPECT_GT(std::filesystem::last_write_time(Entry), Earlier);
}

TEST_F(Compiler, FullCacheIsScannedOnceInAsManyStoresAsItHasEntries) {
  const CacheDirectory Cache(Options.Cache.Directory);
  // A scan shows by removing this entry of an earlier release.
  const std::string Retired = "cache/llvmcache-" + std::string(64, 'a');
  int Scans = 0;
  for (unsigned I = 0; I < 400; ++I) {
    const std::string Path = put(Retired);
    Cache.store(makeHash(I), "x", 100);
    Scans += !std::filesystem::remove(Path);
  }
  EXPECT_EQ(Scans, 4);
  EXPECT_EQ(listEntries().size(), 100U);
}

TEST_F(Compiler, ForeignFilesStayInTheCache) {
  const std::string Hash(64, 'a');
  const std::string Draft = put("cache/llvmcache-" + Hash + "-1F");
  std::vector<std::string> Foreign;
  for (const std::string &Name :
       {"llvmcache-" + Hash.substr(24), "llvmcache-" + Hash + ".txt",
        "se-cache-" + Hash + "/f", "se-cache-" + Hash + "0",
        std::string("notes")})
    Foreign.push_back(put("cache/" + Name, "more than the limit"));
  for (unsigned I = 0; I < 10; ++I)
    CacheDirectory(Options.Cache.Directory).store(makeHash(I), "x", 2);
  EXPECT_FALSE(std::filesystem::exists(Draft));
  for (const std::string &Path : Foreign)
    EXPECT_TRUE(std::filesystem::exists(Path)) << Path;
  EXPECT_EQ(listEntries().size(), Foreign.size() + 2);
}

TEST_F(Compiler, DamagedLedgerIsRebuilt) {
  const CacheDirectory Cache(Options.Cache.Directory);
  const std::string Name = "cache/se-cache.ledger";
  const std::function<void()> Damages[] = {
      [] {},
      [&] { put(Name); },
      [&] { put(Name, std::string(500, '\0')); },
      [&] {
        put(Name, Directory.read(Name).substr(0, 24) + std::string(500, 'x'));
      },
      [&] { std::filesystem::remove(Directory.getPath(Name)); },
      [&] { put("cache/se-cache.draft", "left by a crash"); },
      [&] {
        for (const std::filesystem::path &Entry : listEntries())
          std::filesystem::remove(Entry);
      }};
  unsigned Number = 0;
  for (const auto &Damage : Damages) {
    Damage();
    for (int I = 0; I < 13; ++I) {
      Cache.store(makeHash(++Number), "x", 10);
      EXPECT_TRUE(Cache.read(makeHash(Number)));
      EXPECT_LE(sumSizes(listEntries()), 10U);
    }
    EXPECT_EQ(listEntries().size(), 10U);
  }
}

TEST_F(Compiler, WritersShareTheBound) {
  runOnThreads(4, [&](unsigned Thread) {
    for (unsigned I = 0; I < 500; ++I)
      CacheDirectory(Options.Cache.Directory)
          .store(makeHash(Thread * 500 + I), "12345", 9000);
  });
  EXPECT_EQ(sumSizes(listEntries()), 9000U);
}

} // namespace
} // namespace streamexecutor::conformance
