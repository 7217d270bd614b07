//===- Case.h - A planted fault and its sound twin --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_HAZARDS_CASE_H
#define STREAMEXECUTOR_UNITTESTS_HAZARDS_CASE_H

#include "Hazards/Rig.h"

#include <functional>

namespace streamexecutor::hazards {

/// Where a fault shows.
enum class Scope {
  /// Between commands, on every platform.
  Commands,
  /// The same, where code is PTX.
  CommandsWithPTX,
  /// Inside a kernel, which only ptx-cpu sees.
  Kernel,
  /// The same, and the fault would hang a GPU, so it is never run on one.
  KernelOnCPU
};

/// These two stand in the place of a finding's kind.
inline constexpr const char *LosesDevice = "device-lost";
inline constexpr const char *NotChecked = "none";

struct Case {
  std::string Name;
  /// The kind of the finding. Where several are right, `|` separates them.
  std::string Kind;
  std::string Fault;
  Scope Where;
  /// Runs the fault or the twin, as the rig says.
  std::function<void(Rig &)> Run;
};

void addKernelCases(std::vector<Case> &Cases);
void addArgumentCases(std::vector<Case> &Cases);
void addCommandCases(std::vector<Case> &Cases);

/// What a run of a fault or a twin gave.
struct Outcome {
  std::vector<ErrorDetails> Errors;
  bool IsAnswerRight = true;

  /// The kinds of the findings, and LosesDevice if that happened.
  std::vector<std::string> getKinds() const;
  std::string getText() const;
};

const std::vector<Case> &getCases();
bool canRun(const Case &C, bool HasFault, llvm::StringRef PlatformName);
/// \p Data is the directory of the kernels.
Outcome run(const Case &C, bool HasFault, Platform &P, const std::string &Data);

} // namespace streamexecutor::hazards

#endif // STREAMEXECUTOR_UNITTESTS_HAZARDS_CASE_H
