//===- Linker.h - Calling nvJitLink -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CUDACOMPILER_LINKER_H
#define STREAMEXECUTOR_LIB_CUDACOMPILER_LINKER_H

#include "Support/SharedLibrary.h"
#include "streamexecutor/platforms/cuda/CUDACompiler.h"

namespace streamexecutor::cuda {

inline bool isLTOIR(const LinkInput &Input) {
  return Input.Format == CodeFormat::LTOIR;
}

/// Tells a cubin from a fatbin.
inline bool isELF(llvm::StringRef Binary) {
  return Binary.take_front(4) == "\177ELF";
}

class Linker {
public:
  explicit Linker(SharedLibrary Library) : Library(std::move(Library)) {}

  /// One run of nvJitLink, with no cache. `-lto` is added if an input is
  /// LTO-IR. With `-ptx`, the result is PTX.
  Expected<CompiledCode> link(llvm::ArrayRef<LinkInput> Inputs,
                              const std::string &Architecture,
                              const std::vector<std::string> &Flags) const;

private:
  SharedLibrary Library;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_CUDACOMPILER_LINKER_H
