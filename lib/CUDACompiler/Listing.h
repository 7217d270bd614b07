//===- Listing.h - NVRTC's account of what it read --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// NVRTC's front end can write two reports while it compiles. The listing has
/// each file that it enters, and each line, marked as read or skipped and
/// repeated with its macros expanded. The cross-reference has each use of a
/// macro, the built-in ones too. NVIDIA documents neither, so whatever does not
/// look as expected makes the answer unknown.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_LISTING_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_LISTING_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace streamexecutor::cuda {

/// A name that the preprocessor looked for.
struct HeaderQuery {
  std::string Name;
  /// The file that asked, if the name is in quotes. Its directory is searched.
  std::optional<std::string> Includer;
  /// Whether this is for __has_include.
  bool IsTest = false;

  bool operator<(const HeaderQuery &Other) const {
    return std::tie(Name, Includer, IsTest) <
           std::tie(Other.Name, Other.Includer, Other.IsTest);
  }
};

struct HeaderUse {
  /// The headers that were entered, those in memory too.
  std::set<std::string> Entered;
  /// Every name that was sought, and perhaps some that only a comment has.
  std::set<HeaderQuery> Queries;
};

/// No value if the reports are incomplete, if the result depends on the clock,
/// or if they do not tell what a __has_include asked for.
std::optional<HeaderUse> readReports(llvm::StringRef Listing,
                                     llvm::StringRef CrossReference);

/// Files in memory for the reports of one compilation.
class ReportFiles {
public:
  ReportFiles();
  ReportFiles(const ReportFiles &) = delete;
  ReportFiles &operator=(const ReportFiles &) = delete;
  ~ReportFiles();

  /// The flags that ask for the reports. None if there is nowhere to put them.
  const std::vector<std::string> &getFlags() const { return Flags; }

  /// Whether the front end started, and so took the flags.
  bool wereWritten() const;

  std::optional<HeaderUse> read() const;

private:
  int Listing, CrossReference;
  std::vector<std::string> Flags;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_LISTING_H
