//===- Kernel.h - A kernel and its compiled forms ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_KERNEL_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_KERNEL_H

#include "platforms/ptx-cpu/CodeGen/JIT.h"
#include "platforms/ptx-cpu/Frontend/Symbols.h"

#include <mutex>

namespace streamexecutor::ptxcpu {

class Kernel {
public:
  Kernel(const Symbols &Module, const ptx::Function &Declaration, Program Flat,
         bool IsChecked)
      : Module(Module), Declaration(Declaration), Flat(std::move(Flat)),
        IsChecked(IsChecked) {}

  llvm::StringRef getName() const { return Declaration.Name; }
  const Program &getProgram() const { return Flat; }
  const Symbols &getModule() const { return Module; }

  /// Compiles the form that suits such blocks, the first time that it is asked
  /// for.
  Expected<const CompiledKernel *> getCode(const uint32_t (&Block)[3]) {
    Variant Form;
    Form.IsChecked = IsChecked;
    // Narrower vectors keep the lanes in one row, where their addresses are
    // back to back.
    const bool IsOneRow = Block[1] == 1 && Block[2] == 1;
    if (!IsOneRow && !Flat.NeedsWholeWarps && Block[0] % 8 == 0)
      Form.Width = std::min(Block[0] & -Block[0], WarpSize);
    Form.IsInRows = IsOneRow || Block[0] % Form.Width == 0;

    std::lock_guard Lock(Mutex);
    CompiledKernel &Known = Forms[Form];
    if (!Known.Code)
      if (Error E = compile(Flat, Form).moveInto(Known))
        return E;
    return &Known;
  }

private:
  const Symbols &Module;
  const ptx::Function &Declaration;
  const Program Flat;
  const bool IsChecked;
  std::mutex Mutex;
  /// Guarded by Mutex.
  std::map<Variant, CompiledKernel> Forms;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_RUNTIME_KERNEL_H
