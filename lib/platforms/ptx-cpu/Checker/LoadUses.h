//===- LoadUses.h - Where a loaded value may end ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LOADUSES_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LOADUSES_H

#include "platforms/ptx-cpu/Checker/Plan.h"

namespace streamexecutor::ptxcpu {

/// Follows the result of a load through a kernel's registers, on demand.
class LoadUses {
public:
  explicit LoadUses(const CheckPlan &Plan) : Plan(Plan) {}

  struct Ends {
    /// The sites of the writes that it may reach. If there are none, it has
    /// some other effect, or none that is known.
    llvm::SmallVector<uint32_t, 2> Writes;
    /// Whether it may reach them in another lane.
    bool CrossesLanes = false;
  };

  /// \p Site is that of any read.
  const Ends &find(uint32_t Site);

private:
  void index();
  Ends follow(const Instruction &Load) const;

  const CheckPlan &Plan;
  /// For each register. A null instruction stands for a branch.
  std::vector<llvm::SmallVector<const Instruction *, 2>> Users;
  llvm::DenseMap<const Instruction *, uint32_t> WriteSites;
  llvm::DenseMap<uint32_t, const Instruction *> Loads;
  std::map<uint32_t, Ends> Known;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LOADUSES_H
