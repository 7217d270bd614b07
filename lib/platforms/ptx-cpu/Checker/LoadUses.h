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
    /// The blocks of the program in which it may have an effect, such as a
    /// store or a branch. It is empty for a read that is no plain load.
    llvm::SmallVector<unsigned, 2> Blocks;
    /// Whether it may reach them in another lane.
    bool CrossesLanes = false;
  };

  /// \p Site is that of any read.
  const Ends &find(uint32_t Site);

private:
  void index();
  Ends follow(const Instruction &Load) const;

  const CheckPlan &Plan;
  /// For each register, its users and their blocks. Null stands for a branch.
  std::vector<llvm::SmallVector<std::pair<const Instruction *, unsigned>, 2>>
      Users;
  llvm::DenseMap<uint32_t, const Instruction *> Loads;
  std::map<uint32_t, Ends> Known;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_LOADUSES_H
