//===- CacheDirectory.cpp - A bounded directory of entries ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Cache/CacheDirectory.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <optional>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>
#include <utility>

using llvm::StringRef;
namespace fs = llvm::sys::fs;

namespace streamexecutor {

namespace {

constexpr llvm::StringLiteral EntryPrefix = "se-cache-";
constexpr size_t HashDigits = 2 * sizeof(EntryHash);

std::string getEntryPath(const std::string &Root, const EntryHash &Hash) {
  return Root + '/' + CacheDirectory::getFileName(Hash);
}

bool isHashText(StringRef Text) {
  return Text.size() == HashDigits &&
         Text.find_first_not_of("0123456789abcdef") == StringRef::npos;
}

/// Whether an earlier release wrote this, as an entry or as a draft of one.
/// LLVM's own caches have the same prefix and a shorter hash.
bool isRetiredName(StringRef Name) {
  if (!Name.consume_front("llvmcache-"))
    return false;
  const auto [Hash, Draft] = Name.split('-');
  return isHashText(Hash) && Draft.size() <= 8 &&
         llvm::all_of(Draft, llvm::isHexDigit);
}

struct EntryStatus {
  uint64_t Bytes;
  int64_t LastUse;
};

std::optional<EntryStatus> getEntryStatus(const std::string &Path) {
  fs::file_status Status;
  if (fs::status(Path, Status, /*follow=*/false) || !is_regular_file(Status))
    return std::nullopt;
  return EntryStatus{
      Status.getSize(),
      Status.getLastModificationTime().time_since_epoch().count()};
}

/// The ledger's file: a Summary, and then an array of Queued. Whoever has it
/// locked is the directory's only writer.
class Ledger {
public:
  explicit Ledger(const std::string &Root) : Root(Root) {
    const std::string Path = Root + "/se-cache.ledger";
    constexpr int Mode = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
    File = open(Path.c_str(), Mode, 0666);
    // Another user's ledger is replaced, if the directory allows that.
    if (File < 0 && errno == EACCES && unlink(Path.c_str()) == 0)
      File = open(Path.c_str(), Mode, 0666);
  }
  Ledger(const Ledger &) = delete;
  Ledger &operator=(const Ledger &) = delete;
  ~Ledger() {
    if (File < 0)
      return;
    // A child that was forked meanwhile would keep the lock past close().
    flock(File, LOCK_UN);
    close(File);
  }

  /// Gives up after a while, since the holder may have been stopped. Where the
  /// file system has no locks, the total may be wrong until the next scan.
  bool lock() const {
    if (File < 0)
      return false;
    for (int Attempt = 0; Attempt < 2000; ++Attempt) {
      if (flock(File, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return false;
  }

  /// Makes room for a new entry, and counts it. It is counted before it is
  /// written, so that a crash leaves the total too high and never too low.
  bool reserve(const EntryHash &Hash, uint64_t Bytes, uint64_t MaxBytes) {
    bool HasScanned = false;
    auto ScanOnce = [&] { return !std::exchange(HasScanned, true) && scan(); };
    if ((!readAt(0, State) || State.Checksum != State.computeChecksum()) &&
        !ScanOnce())
      return false;
    const std::string Path = getEntryPath(Root, Hash);
    if (const std::optional<EntryStatus> Old = getEntryStatus(Path))
      removeEntry(Path, *Old);
    bool HasRoom = true;
    while (HasRoom && State.TotalBytes > MaxBytes - Bytes)
      HasRoom = evictNext() || ScanOnce();
    State.TotalBytes += HasRoom ? Bytes : 0;
    State.Checksum = State.computeChecksum();
    return writeAt(0, &State, sizeof(State)) && HasRoom;
  }

private:
  struct Summary {
    uint64_t TotalBytes = 0;
    /// The index of the first in the queue that has not been taken.
    uint64_t Next = 0;
    uint64_t Checksum = 0;

    uint64_t computeChecksum() const {
      return llvm::xxHash64(StringRef(reinterpret_cast<const char *>(this),
                                      offsetof(Summary, Checksum)));
    }
  };

  struct Queued {
    int64_t LastUse;
    EntryHash Hash;
  };

  template <typename T> bool readAt(uint64_t Offset, T &Value) const {
    return pread(File, &Value, sizeof(T), Offset) == ssize_t(sizeof(T));
  }

  bool writeAt(uint64_t Offset, const void *Data, size_t Bytes) const {
    return pwrite(File, Data, Bytes, Offset) == ssize_t(Bytes);
  }

  void removeEntry(const std::string &Path, const EntryStatus &Status) {
    if (unlink(Path.c_str()) == 0)
      State.TotalBytes -= std::min(State.TotalBytes, Status.Bytes);
  }

  /// False if the queue is empty, or names an entry that someone else removed.
  bool evictNext() {
    Queued Oldest = {};
    if (!readAt(sizeof(Summary) + State.Next * sizeof(Queued), Oldest))
      return false;
    ++State.Next;
    const std::string Path = getEntryPath(Root, Oldest.Hash);
    const std::optional<EntryStatus> Status = getEntryStatus(Path);
    if (Status && Status->LastUse == Oldest.LastUse)
      removeEntry(Path, *Status);
    return Status.has_value();
  }

  bool scan() {
    State = {};
    std::vector<Queued> Queue;
    std::error_code Failure;
    for (fs::directory_iterator Each(Root, Failure, /*follow_symlinks=*/false),
         End;
         !Failure && Each != End; Each.increment(Failure)) {
      StringRef Name = llvm::sys::path::filename(Each->path());
      if (isRetiredName(Name)) {
        unlink(Each->path().c_str());
      } else if (Name.consume_front(EntryPrefix) && isHashText(Name)) {
        if (const auto Status = getEntryStatus(Each->path())) {
          State.TotalBytes += Status->Bytes;
          Queue.push_back({Status->LastUse, {}});
          llvm::copy(llvm::fromHex(Name), Queue.back().Hash.begin());
        }
      }
    }
    llvm::sort(Queue, [](const Queued &A, const Queued &B) {
      return A.LastUse < B.LastUse;
    });
    // Until the summary is written, the ledger reads as damaged.
    return !Failure && ftruncate(File, 0) == 0 &&
           (Queue.empty() || writeAt(sizeof(Summary), Queue.data(),
                                     Queue.size() * sizeof(Queued)));
  }

  const std::string &Root;
  int File;
  Summary State;
};

} // namespace

std::string CacheDirectory::getFileName(const EntryHash &Hash) {
  return EntryPrefix.str() + llvm::toHex(Hash, /*LowerCase=*/true);
}

std::unique_ptr<llvm::MemoryBuffer>
CacheDirectory::read(const EntryHash &Hash) const {
  // A mapping would fault if someone cut the file short.
  auto File = llvm::MemoryBuffer::getFile(
      getEntryPath(Root, Hash), /*IsText=*/false,
      /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  return File ? std::move(*File) : nullptr;
}

void CacheDirectory::markUsed(const EntryHash &Hash) const {
  utimensat(AT_FDCWD, getEntryPath(Root, Hash).c_str(), nullptr, 0);
}

void CacheDirectory::store(const EntryHash &Hash, StringRef Bytes,
                           uint64_t MaxBytes) const {
  if (Bytes.size() > MaxBytes || fs::create_directories(Root))
    return;
  Ledger Accounts(Root);
  if (!Accounts.lock() || !Accounts.reserve(Hash, Bytes.size(), MaxBytes))
    return;

  // Every writer's draft has one name, so crashes leave one behind at most.
  const std::string Draft = Root + "/se-cache.draft";
  unlink(Draft.c_str());
  int Descriptor = -1;
  if (fs::openFileForWrite(Draft, Descriptor, fs::CD_CreateNew))
    return;
  llvm::raw_fd_ostream File(Descriptor, /*shouldClose=*/true);
  File << Bytes;
  File.close();
  if (File.has_error() || fs::rename(Draft, getEntryPath(Root, Hash)))
    unlink(Draft.c_str());
  File.clear_error();
}

} // namespace streamexecutor
