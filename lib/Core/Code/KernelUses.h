//===- KernelUses.h - What a kernel does with its arguments -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CODE_KERNELUSES_H
#define STREAMEXECUTOR_LIB_CORE_CODE_KERNELUSES_H

#include "Core/Code/ModuleImpl.h"
#include "Core/Code/ParameterList.h"

namespace streamexecutor::detail {

/// What a kernel does with each argument of a launch.
struct ArgumentUses {
  /// The SE_ARGUMENT_* type of each argument, and its use.
  llvm::SmallVector<uint8_t, 16> Types, Uses;
  KernelEffects::ReachTy Reach = KernelEffects::Anything;
  /// Whether the user stated the uses, which then overrule `const`.
  bool IsDeclared = false;
};

/// Answers from the user's declaration if there is one, and otherwise from the
/// code. Any thread may ask, and an answer lives as long as this.
class KernelUses {
public:
  KernelUses(ModuleImpl &Module, llvm::StringRef Symbol,
             const ParameterList &Parameters)
      : Module(Module), Symbol(Symbol), Parameters(Parameters) {}
  KernelUses(const KernelUses &) = delete;
  KernelUses &operator=(const KernelUses &) = delete;
  ~KernelUses();

  Error declare(llvm::ArrayRef<se_parameter_use> Uses);
  const ArgumentUses &get(const SE_Arguments &Arguments);

private:
  /// There is one for each pattern of buffers and values that was launched.
  struct Answer : ArgumentUses {
    Answer *Next = nullptr;
  };

  void fill(Answer &Made, const std::vector<se_parameter_use> *Stated) const;

  ModuleImpl &Module;
  const llvm::StringRef Symbol;
  const ParameterList &Parameters;
  /// Both are owned. The first is set once, and the list only grows.
  std::atomic<const std::vector<se_parameter_use> *> Declared{nullptr};
  std::atomic<Answer *> Answers{nullptr};
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CODE_KERNELUSES_H
