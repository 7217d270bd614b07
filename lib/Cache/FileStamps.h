//===- FileStamps.h - Telling whether files have changed --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A stamp is a few bytes that differ whenever a path leads to other contents.
/// It has the file's inode and the time of its last change of status, which,
/// unlike the time of modification, no program can set back.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CACHE_FILESTAMPS_H
#define STREAMEXECUTOR_LIB_CACHE_FILESTAMPS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"

#include <map>
#include <string>

namespace streamexecutor {

/// Empty if there is no such file. All directories have the same stamp.
std::string stampFile(const std::string &Path);

/// The stamp of each path that a result depends on.
using FileStamps = std::map<std::string, std::string>;

/// Which files a compiler needs is known only once it has run. This stamps
/// them afterwards, and refuses those that may have changed while it ran.
class ChangeWatch {
public:
  /// \p Directories are those that the compiler will search.
  explicit ChangeWatch(llvm::ArrayRef<std::string> Directories);

  /// Call this before the compiler starts. It waits, for one tick of the clock
  /// that files get their times from, so that every later change has a later
  /// time than this object.
  void waitForTick();

  /// What the compiler is known to have done with a path.
  enum Use {
    /// It read the file.
    Read,
    /// It may have looked there, and would have said so had it read the file.
    Searched,
    /// It may have tested whether the file exists.
    Tested
  };

  /// False if the compiler may have seen something else than is there now.
  bool add(const std::string &Path, Use How, FileStamps &Stamps);

private:
  bool isOld(const std::string &Path) const;
  bool leadsWhereItDid(const std::string &Path, unsigned Links = 0);

  /// In nanoseconds since the epoch.
  int64_t Start;
  bool HasTicked = false;
  /// The inode that each of the directories had at the start, or zero.
  llvm::StringMap<uint64_t> Pinned;
  llvm::StringMap<bool> Verdicts;
};

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_CACHE_FILESTAMPS_H
