//===- LoadedCode.h - Machine code that can be called -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_LOADEDCODE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_LOADEDCODE_H

#include "streamexecutor/Error.h"
#include "llvm/Support/Memory.h"

#include <string>
#include <vector>

namespace streamexecutor::ptxcpu {

/// An object file, linked into one mapping that is freed with this. All such
/// mappings have the same protection, so the system merges those that touch,
/// and its limit on their number is not reached.
class LoadedCode {
public:
  /// What an object's function number \p Number is called.
  static std::string getFunctionName(size_t Number) {
    return "f" + std::to_string(Number);
  }

  static Expected<LoadedCode> load(llvm::StringRef Object);

  template <typename T> T getFunction(size_t Number) const {
    return reinterpret_cast<T>(Functions[Number]);
  }

private:
  llvm::sys::OwningMemoryBlock Memory;
  std::vector<uint64_t> Functions;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_LOADEDCODE_H
