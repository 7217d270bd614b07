//===- Uploads.cpp - Host memory that queued copies read ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/Uploads.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

#include <sys/uio.h>
#include <unistd.h>

namespace streamexecutor::detail {

/// The program may have unmapped the memory, so the kernel reads it for us.
/// Gives nothing if that fails.
static std::optional<uint64_t> hashSafely(const ByteBox &Bytes) {
  constexpr size_t MaxChunkBytes = 256 << 10, MaxRuns = 512;
  llvm::SmallVector<char, 4096> Chunk;
  Chunk.resize_for_overwrite(std::min(Bytes.End - Bytes.Begin, MaxChunkBytes));

  uint64_t Hash = 0;
  for (auto Next = Bytes.findRun(Bytes.Begin); Next;) {
    llvm::SmallVector<iovec, 8> Runs;
    iovec Filled = {Chunk.data(), 0};
    while (Next && Filled.iov_len < Chunk.size() && Runs.size() < MaxRuns) {
      const size_t Taken =
          std::min(Next->End - Next->Begin, Chunk.size() - Filled.iov_len);
      Runs.push_back({reinterpret_cast<void *>(Next->Begin), Taken});
      Filled.iov_len += Taken;
      Next = Bytes.findRun(Next->Begin + Taken);
    }
    if (process_vm_readv(getpid(), &Filled, 1, Runs.data(), Runs.size(), 0) !=
        static_cast<ssize_t>(Filled.iov_len))
      return std::nullopt;
    Hash = Hash * 0x9E3779B97F4A7C15 +
           llvm::xxHash64(llvm::StringRef(Chunk.data(), Filled.iov_len));
  }
  return Hash;
}

void Uploads::check(const Upload &Old) {
  const std::optional<uint64_t> Hash = hashSafely(Old.Bytes);
  if (Hash == Old.Hash)
    return;
  Findings::get().add(
      {"host-changed", Old.By.describe(),
       llvm::formatv("the {0} bytes of host memory that {1} reads were {2} "
                     "before the host had waited for that copy",
                     Old.Bytes.End - Old.Bytes.Begin, Old.By.describe(*Old.On),
                     Hash ? "changed or freed" : "unmapped"),
       Old.On, Old.At});
}

void Uploads::add(const ByteBox &Bytes, const Place &By,
                  std::shared_ptr<Strand> On, Step At) {
  const std::optional<uint64_t> Hash = hashSafely(Bytes);
  if (!Hash)
    return;
  std::lock_guard Mine(Hashing);
  if (Watched.size() == MaxWatched) {
    check(Watched.front());
    Watched.erase(Watched.begin());
  }
  Watched.push_back({Bytes, *Hash, By, std::move(On), At});
  HasAny = true;
}

void Uploads::checkInTurn(llvm::function_ref<bool(const Upload &)> IsOver) {
  std::lock_guard Mine(Hashing);
  llvm::SmallVector<Upload, 2> Over;
  {
    std::lock_guard Lock(CheckerMutex);
    llvm::copy_if(Watched, std::back_inserter(Over), IsOver);
    llvm::erase_if(Watched, IsOver);
  }
  llvm::for_each(Over, check);
  HasAny = !Watched.empty();
}

} // namespace streamexecutor::detail
