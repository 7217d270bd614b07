//===- Probe.h - Which results depend on undefined bits ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_PROBE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_PROBE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace streamexecutor::ptxcpu {

/// Finds which bits of an instruction's results depend on undefined bits, by
/// running it again with other values in those. So the checker needs to know
/// nothing of what each instruction does, and a difference is never spurious.
class Probe {
public:
  void clear();

  /// Adds bytes that the instruction reads, before it has run. Returns their
  /// mask of undefined bits, which is zero, for the caller to fill at once.
  llvm::MutableArrayRef<char> addInput(char *At, size_t Bytes);
  /// Adds bytes that it writes, and returns their number among the outputs.
  size_t addOutput(char *At, size_t Bytes);

  /// The instruction must have run once. Inputs and outputs are left as that
  /// run left them.
  void run(llvm::function_ref<void()> Again);

  /// The bits of an output that were seen to change.
  llvm::ArrayRef<char> getChanges(size_t Output) const {
    const Span &S = Outputs[Output];
    return llvm::ArrayRef<char>(Changes).slice(S.Offset, S.Bytes);
  }

private:
  struct Span {
    char *At;
    /// In the two buffers for the inputs, or in those for the outputs.
    size_t Offset, Bytes;
  };

  std::vector<Span> Inputs, Outputs;
  std::vector<char> Given, Masks, Results, Changes;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_PROBE_H
