//===- Leaks.h - Blocks from malloc that nothing can free -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LEAKS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LEAKS_H

#include "platforms/ptx-cpu/Checker/PointerBounds.h"

namespace streamexecutor::ptxcpu {

/// Only global memory outlives a launch. So a block is lost if the launch that
/// allocates it neither frees it nor stores a pointer to it there.
class LeakFinder {
public:
  /// Whether the launch has blocks that would be lost if it ended now.
  bool hasSuspects() const { return !Suspects.empty(); }

  void noteMalloc(uint64_t Address, uint64_t Bytes, GridThread Who,
                  llvm::StringRef Spelling) {
    Suspects[Address] = {Bytes, Count++, Who, Spelling};
  }
  void noteFree(uint64_t Address) { Suspects.erase(Address); }
  /// Follows a write to these bytes of \p Within.
  void noteWrite(const Region &Within, uint64_t Address, uint64_t Bytes);
  /// For a write to global memory whose value is not at hand.
  void noteUnknownWrite() { Suspects.clear(); }

  void report(Findings &Found, const LaunchNames &Names) const;

private:
  struct Suspect {
    uint64_t Bytes, Number;
    GridThread Who;
    llvm::StringRef Spelling;
  };

  /// By their addresses.
  std::map<uint64_t, Suspect> Suspects;
  uint64_t Count = 0;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LEAKS_H
