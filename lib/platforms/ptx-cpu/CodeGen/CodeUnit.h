//===- CodeUnit.h - Functions that are compiled together --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_CODEUNIT_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_CODEUNIT_H

#include "platforms/ptx-cpu/CodeGen/LoadedCode.h"

#include <functional>
#include <optional>

namespace llvm {
class Module;
} // namespace llvm

namespace streamexecutor::ptxcpu {

/// Code that comes from the disk cache, or else is emitted, compiled and put
/// there. Different units may be used by different threads at once.
class CodeUnit {
public:
  /// Defines functions with the names that LoadedCode gives.
  using Generator = std::function<Error(llvm::Module &)>;

  /// \p Description has all that the code depends on, but for the processor and
  /// the compiler.
  CodeUnit(std::string Description, Generator Emit)
      : Description(std::move(Description)), Emit(std::move(Emit)) {}

  bool isCached();
  /// Fails as load() would on any instruction, without compiling.
  Error check();
  Expected<LoadedCode> load();

private:
  Error emit(llvm::Module &M) const;
  Expected<std::string> compile() const;

  std::string Description;
  Generator Emit;
  std::optional<std::string> Object;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_CODEUNIT_H
