//===- Findings.h - Findings, until a wait reports them ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_FINDINGS_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_FINDINGS_H

#include "Core/Checker/Order.h"
#include "Core/Checker/Settings.h"

#include "llvm/ADT/StringSet.h"

#include <thread>

namespace streamexecutor::detail {

/// A call in the program. Its strings live for good, and any may be null.
struct Place {
  const char *Operation, *Kernel, *File;
  unsigned Line;

  /// Such as "thenLaunch of scale at main.cpp:12".
  std::string describe() const;
  /// The same, and then " on stream 2".
  std::string describe(const Strand &On) const;
};

struct Finding {
  /// Findings that agree in these two are one.
  std::string Kind, Places;
  std::string Text;
  /// The first wait that covers this command reports it.
  std::shared_ptr<Strand> On;
  Step At;
  /// If it was found as its command was queued, so does this thread's next
  /// wait.
  std::thread::id FoundBy = {};
};

class Findings {
public:
  /// Is called once, before the checker is on.
  static void start(CheckSettings Settings);
  static Findings &get() { return *Instance; }

  /// False if add() would drop such a finding, which spares wording it. The
  /// caller does not hold CheckerMutex, here or in add().
  bool isWanted(llvm::StringRef Kind, llvm::StringRef Places) const;
  void add(Finding Found);

  /// \name With CheckerMutex held
  /// @{

  /// The text of all that a wait by this thread is to report, or nothing.
  std::string takeDue();
  /// Drops what was found in a command that the platform then refused.
  void retract(Step Command);

  /// @}

private:
  explicit Findings(CheckSettings Settings) : Settings(std::move(Settings)) {}

  bool isNew(llvm::StringRef Kind, llvm::StringRef Places) const;
  /// Appends the finding's lines to \p Text, unless it is not new.
  void publish(const Finding &Found, std::string &Text);
  void keep(Finding Found);

  /// Never destroyed, since static objects may queue work at exit.
  static inline Findings *Instance = nullptr;

  const CheckSettings Settings;
  /// The kind and the places of each that has been reported or logged.
  llvm::StringSet<> Published;
  /// In an order that does not depend on when they arrived.
  std::vector<Finding> Pending;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_FINDINGS_H
