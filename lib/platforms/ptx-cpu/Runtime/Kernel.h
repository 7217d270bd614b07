//===- Kernel.h - A kernel and its code -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_KERNEL_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_KERNEL_H

#include "platforms/ptx-cpu/Analysis/Analysis.h"
#include "platforms/ptx-cpu/Frontend/Symbols.h"
#include "platforms/ptx-cpu/Runtime/Interpreter.h"

#include <mutex>

namespace streamexecutor::ptxcpu {

/// One way to run a kernel.
struct CompiledKernel {
  CompiledKernel(const Variant &Form, CodeLayout Layout, KernelCode Code);

  Variant Form;
  CodeLayout Layout;
  KernelCode Code;
  /// Whether any pause is not a barrier.
  bool CanSplit;
  /// Null if the kernel is compiled whole.
  Interpreter *Steps = nullptr;
};

/// Chooses between interpreting a kernel and compiling it whole.
class Kernel {
public:
  /// Fails if an instruction cannot run. It compiles nothing.
  static Expected<std::unique_ptr<Kernel>>
  create(const Symbols &Module, const ptx::Function &Declaration, Program Flat,
         Settings Options);

  llvm::StringRef getName() const { return Declaration.Name; }
  const ptx::Function &getDeclaration() const { return Declaration; }
  const Program &getProgram() const { return Flat; }
  const Symbols &getModule() const { return Module; }
  /// Null unless SE_CHECK is on.
  const CheckPlan *getPlan() const { return Steps.getSteps().getPlan(); }

  /// The best code that there is for so many blocks of this shape, or that is
  /// worth making for them. It lives as long as the kernel.
  Expected<const CompiledKernel *> getCode(const uint32_t (&Block)[3],
                                           uint64_t BlockCount);

  /// Whether getCode() would by now compile it whole.
  bool hasProvedHot() const {
    return SuitsWhole.load(std::memory_order_relaxed) &&
           Steps.getSteps().getWork() >= getHotRuns() * Length;
  }

private:
  Kernel(const Symbols &Module, const ptx::Function &Declaration, Program Flat,
         Settings Options);

  /// How often its instructions must run to repay compiling it whole. A long
  /// kernel costs more, and gets strips meanwhile.
  uint64_t getHotRuns() const {
    return StepTable::HotRuns * (1 + Length / 128);
  }
  Variant chooseVariant(const uint32_t (&Block)[3]) const;
  /// Does nothing if the code is neither wanted nor in the disk cache.
  Error addWhole(const Variant &Form, bool IsWanted);

  const Symbols &Module;
  const ptx::Function &Declaration;
  const Program Flat;
  const Settings Options;
  const size_t Length;
  Interpreter Steps;
  CompiledKernel Interpreted;
  std::atomic<bool> SuitsWhole;

  std::mutex Mutex;
  /// Guarded by Mutex. A variant that the disk cache lacked has no value.
  std::map<Variant, std::optional<std::pair<CompiledKernel, LoadedCode>>>
      Wholes;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_KERNEL_H
