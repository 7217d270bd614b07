//===- Liveness.h - Which registers are still needed ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_LIVENESS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_LIVENESS_H

#include "platforms/ptx-cpu/IR/Program.h"
#include "llvm/ADT/SparseBitVector.h"

namespace streamexecutor::ptxcpu {

using IndexSet = llvm::SparseBitVector<>;

/// The registers that a thread may read before it next writes them.
class Liveness {
public:
  explicit Liveness(const Program &P);

  /// At the start of block \p Index.
  const IndexSet &getLiveIn(unsigned Index) const { return LiveIn[Index]; }
  /// After the last instruction of \p B.
  IndexSet getLiveOut(const Block &B) const;
  /// Turns what is live after \p I into what is live before it.
  static void stepBack(const Instruction &I, IndexSet &Live);

private:
  std::vector<IndexSet> LiveIn;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_LIVENESS_H
