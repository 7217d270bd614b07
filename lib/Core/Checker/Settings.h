//===- Settings.h - The checker's settings ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_SETTINGS_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_SETTINGS_H

#include "streamexecutor/Error.h"

#include <string>
#include <vector>

namespace streamexecutor::detail {

/// What SE_CHECK_LIMIT, SE_CHECK_SUPPRESS and SE_CHECK_LOG say.
class CheckSettings {
public:
  /// A failure names the setting.
  static Expected<CheckSettings> read();

  size_t getLimit() const { return Limit; }
  bool isSuppressed(llvm::StringRef Kind, llvm::StringRef Text) const;

  bool hasLog() const { return Log >= 0; }
  /// Appends in one write, so that processes may share the file.
  void log(llvm::StringRef Text) const;

private:
  struct Suppression {
    std::string Kind, Pattern;
  };

  Error addSuppression(llvm::StringRef Line);
  Error readSuppressions(llvm::StringRef Path);
  Error openLog(llvm::StringRef Path);

  size_t Limit = 0;
  std::vector<Suppression> Suppressions;
  /// It is never closed, since static objects may queue work at exit.
  int Log = -1;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_SETTINGS_H
