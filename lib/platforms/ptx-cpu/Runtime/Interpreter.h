//===- Interpreter.h - Takes warps through a kernel's blocks ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_INTERPRETER_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_INTERPRETER_H

#include "platforms/ptx-cpu/Runtime/StepTable.h"

namespace streamexecutor::ptxcpu {

/// Follows a kernel's control flow as compiled code does, and runs each block's
/// steps. It needs no analysis of how lanes part, so any kernel is ready in
/// time that is linear in its length.
class Interpreter {
public:
  Interpreter(const Program &P, Settings Options);

  StepTable &getSteps() { return Steps; }
  const StepTable &getSteps() const { return Steps; }
  const CodeLayout &getLayout() const { return Layout; }

  /// The KernelCode, for a block whose Steps are an interpreter.
  static bool resume(BlockState *Block, uint32_t Point, const uint32_t *Masks);

  void callRoutine(const WarpState &Caller, unsigned Entry, uint64_t Frame);

private:
  /// How a block ends.
  struct Ending {
    static constexpr unsigned None = UINT_MAX;

    unsigned Successors[2] = {None, None};
    Pause Stop = Pause::None;
    bool HasSteps = false;
    /// The number of its pause.
    uint32_t Point = 0;
    /// The predicate of a branch, or the members of a warp's operation. Members
    /// with no Bits are the constant in Offset.
    Row Condition;
  };

  class Sampler;
  class Walk;

  void clearUnsetRegisters(const WarpState &W, unsigned Entry) const;

  const Program &P;
  const Tier Wanted;
  StepTable Steps;
  std::vector<Ending> Endings;
  CodeLayout Layout;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_INTERPRETER_H
