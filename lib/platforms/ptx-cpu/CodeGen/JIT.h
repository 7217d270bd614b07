//===- JIT.h - From a Program to the processor's code -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_JIT_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_JIT_H

#include "platforms/ptx-cpu/Analysis/Analysis.h"
#include "platforms/ptx-cpu/CodeGen/State.h"

#include <memory>

namespace streamexecutor::ptxcpu {

struct CompiledKernel {
  Variant Form;
  KernelCode Code = nullptr;
  /// The block of each pause, from pause 1 on, and why it pauses.
  std::vector<std::pair<unsigned, Pause>> Pauses;
  /// Whether any pause is not a barrier.
  bool CanSplit = false;
  uint64_t SavedBytesPerWarp = 0;
  /// The code is freed with this.
  std::shared_ptr<void> Memory;
};

/// Fails as compile() would on any instruction, without compiling.
Error checkInstructions(const Program &P);

/// The code points into \p P. Calls on different threads run side by side.
Expected<CompiledKernel> compile(const Program &P, const Variant &V);

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_JIT_H
