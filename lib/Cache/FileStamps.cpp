//===- FileStamps.cpp - Telling whether files have changed ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Cache/FileStamps.h"
#include "Support/Files.h"
#include "llvm/Support/MemoryBuffer.h"

#include <climits>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace streamexecutor {

constexpr int64_t NanosecondsPerSecond = 1000000000;

static int64_t toNanoseconds(const timespec &Time) {
  // A file's time may be centuries off, and must not overflow.
  return static_cast<int64_t>(uint64_t(Time.tv_sec) * NanosecondsPerSecond +
                              Time.tv_nsec);
}

static int64_t readClock(clockid_t Clock) {
  timespec Time = {};
  clock_gettime(Clock, &Time);
  return toNanoseconds(Time);
}

static uint64_t getInode(const std::string &Path) {
  struct stat Status = {};
  return stat(Path.c_str(), &Status) == 0 ? Status.st_ino : 0;
}

static bool hasChangedSince(const struct stat &Status, int64_t Start) {
  // A round time comes from a file system that keeps no finer ones.
  const bool IsRounded = Status.st_ctim.tv_nsec % 10000000 == 0;
  return toNanoseconds(Status.st_ctim) >
         Start - (IsRounded ? 2 * NanosecondsPerSecond : 0);
}

static std::string makeStamp(const struct stat &Status) {
  if (S_ISDIR(Status.st_mode))
    return "directory";
  // The device is left out, since its number differs from mount to mount.
  const int64_t Fields[] = {int64_t(Status.st_ino), Status.st_size,
                            toNanoseconds(Status.st_mtim),
                            toNanoseconds(Status.st_ctim)};
  return {reinterpret_cast<const char *>(Fields), sizeof(Fields)};
}

static bool isReallyEmpty(const std::string &Path) {
  const auto File = llvm::MemoryBuffer::getFileAsStream(Path);
  return File && (*File)->getBuffer().empty();
}

std::string stampFile(const std::string &Path) {
  struct stat Status = {};
  return stat(Path.c_str(), &Status) == 0 ? makeStamp(Status) : "";
}

ChangeWatch::ChangeWatch(llvm::ArrayRef<std::string> Directories)
    : Start(readClock(CLOCK_REALTIME)) {
  for (const std::string &Directory : Directories)
    Pinned[Directory] = getInode(Directory);
  for (const char *Root : {".", "/"})
    Pinned[Root] = getInode(Root);
}

void ChangeWatch::waitForTick() {
  // The bound is for a clock that is set back.
  for (int Attempt = 0; Attempt < 200; ++Attempt) {
    HasTicked = readClock(CLOCK_REALTIME_COARSE) > Start;
    if (HasTicked)
      return;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

bool ChangeWatch::isOld(const std::string &Path) const {
  struct stat Status = {};
  return stat(Path.c_str(), &Status) == 0 && !hasChangedSince(Status, Start);
}

/// A name has stayed in place if what it names is unchanged, as a rename counts
/// as a change, or if the directory that holds it is.
bool ChangeWatch::leadsWhereItDid(const std::string &Path, unsigned Links) {
  if (const auto Known = Verdicts.find(Path); Known != Verdicts.end())
    return Known->second;
  auto Check = [&] {
    if (const auto Pin = Pinned.find(Path); Pin != Pinned.end())
      return Pin->second == getInode(Path);
    const std::string Parent = getDirectoryOf(Path);
    struct stat Status = {};
    if (lstat(Path.c_str(), &Status) != 0 || !leadsWhereItDid(Parent, Links) ||
        (hasChangedSince(Status, Start) && !isOld(Parent)))
      return false;
    if (!S_ISLNK(Status.st_mode))
      return true;
    std::string Target(PATH_MAX, '\0');
    const ssize_t Size = readlink(Path.c_str(), Target.data(), Target.size());
    if (Size <= 0 || Links == 40)
      return false;
    Target.resize(Size);
    return leadsWhereItDid(Target[0] == '/' ? Target : Parent + '/' + Target,
                           Links + 1);
  };
  const bool Verdict = Check();
  return Verdicts[Path] = Verdict;
}

bool ChangeWatch::add(const std::string &Path, Use How, FileStamps &Stamps) {
  if (!HasTicked)
    return false;
  struct stat Status = {};
  if (stat(Path.c_str(), &Status) == 0) {
    // A pipe or a device gives other bytes each time, and so does a file of
    // /proc, which has no size.
    if (How == Read && S_ISREG(Status.st_mode) && !Status.st_size &&
        !isReallyEmpty(Path))
      return false;
    Stamps[Path] = makeStamp(Status);
    return (S_ISDIR(Status.st_mode)
                ? How != Read
                : S_ISREG(Status.st_mode) && !hasChangedSince(Status, Start)) &&
           leadsWhereItDid(Path);
  }
  if (How == Read)
    return false;

  // One missing directory stands for all the files that were sought in it.
  std::string Missing = Path, Parent = getDirectoryOf(Path);
  while (Parent != Missing && !getInode(Parent))
    Missing = std::exchange(Parent, getDirectoryOf(Parent));
  Stamps[Missing] = "";
  const auto Pin = Pinned.find(Missing);
  return How == Searched || (Pin != Pinned.end() && !Pin->second) ||
         (isOld(Parent) && leadsWhereItDid(Parent));
}

} // namespace streamexecutor
