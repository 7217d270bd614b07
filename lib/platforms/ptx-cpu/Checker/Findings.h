//===- Findings.h - Telling the core of a hazard ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_FINDINGS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_FINDINGS_H

#include "platforms/ptx-cpu/Checker/Calendar.h"
#include "platforms/ptx-cpu/CodeGen/State.h"
#include "streamexecutor/PlatformChecks.h"
#include "llvm/ADT/DenseSet.h"

namespace streamexecutor::ptxcpu {

enum class Hazard : uint8_t {
  Race,
  Unwritten,
  UnwrittenDownload,
  Bounds,
  Misaligned,
  Freed,
  Leak,
  Const,
  Slice,
  EarlyAccess,
  Sync,
  Limit,
};

/// Where the findings in one command go.
struct FindingSink {
  void send(Hazard Kind, const std::string &Places,
            const std::string &Text) const;

  void (*Report)(uint64_t Tag, const SE_Finding *Finding) = nullptr;
  uint64_t Tag = 0;
};

/// Gives names to the threads and instructions of one launch.
class LaunchNames {
public:
  LaunchNames(std::shared_ptr<const SiteTable> Table, const BlockState &Common);

  const SiteTable &getTable() const { return *Table; }

  /// Such as "thread (1, 0, 0) of block (2, 0, 0)".
  std::string describe(GridThread Who) const;
  std::string describe(llvm::StringRef Spelling) const {
    return Table->Module->describe(Spelling);
  }
  std::string identify(llvm::StringRef Spelling) const {
    return Table->KernelName + ' ' + Table->Module->identify(Spelling);
  }

private:
  std::shared_ptr<const SiteTable> Table;
  ClusterGrid Clusters;
  uint32_t ClusterShape[3], Shape[3];
};

/// Sends one finding for each kind and pair of instructions.
class Findings {
public:
  Findings(const LaunchNames &Names, FindingSink Sink)
      : Names(Names), Sink(Sink) {}

  /// The other instruction that a finding is about.
  struct Counterpart {
    const LaunchNames *Names;
    llvm::StringRef Spelling;
  };

  /// The text names the kernel and \p Who, and goes on with what \p Describe
  /// gives. That is not called for a finding that has been made before.
  void report(Hazard Kind, GridThread Who, llvm::StringRef Spelling,
              llvm::function_ref<std::string()> Describe,
              Counterpart Other = {});

  /// Says that the launch was too large for some checks.
  void reportLimit(llvm::StringRef What);

private:
  const LaunchNames &Names;
  const FindingSink Sink;
  llvm::DenseSet<std::tuple<unsigned, const char *, const char *>> Made;
};

/// Such as "1 byte" or "4 bytes".
std::string countBytes(uint64_t Bytes);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_FINDINGS_H
