//===- Toolkit.h - Running NVIDIA's compilers -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_PTX_TOOLKIT_H
#define STREAMEXECUTOR_UNITTESTS_PTX_TOOLKIT_H

#include "Conformance/Testing.h"
#include "llvm/Support/Program.h"

namespace streamexecutor::conformance {

/// Has \p Tool, which is ptxas or nvcc, compile \p PTX. Returns what it makes,
/// or fails with what it prints.
inline Expected<std::string> compileWith(llvm::StringRef Tool,
                                         llvm::StringRef PTX,
                                         std::vector<llvm::StringRef> Flags) {
  const llvm::ErrorOr<std::string> Path = llvm::sys::findProgramByName(Tool);
  if (!Path)
    return make_error(Tool + " is not on PATH");
  const TemporaryDirectory Directory;
  const std::string Input = Directory.write("in.ptx", PTX),
                    Output = Directory.getPath("out"),
                    Log = Directory.write("log", "");
  Flags.insert(Flags.begin(), {*Path, Input, "-o", Output});
  if (llvm::sys::ExecuteAndWait(
          *Path, Flags, /*Env=*/{},
          {llvm::StringRef(), llvm::StringRef(Log), llvm::StringRef(Log)}))
    return make_error(Directory.read("log"));
  return Directory.read("out");
}

/// Whether ptxas is there, and is that of CUDA 13 or later.
inline bool hasAssembler() {
  static const bool Works = !llvm::errorToBool(
      compileWith("ptxas", ".version 9.0 .target sm_90 .entry k { ret; }",
                  {"-arch=sm_90"})
          .takeError());
  return Works;
}

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_PTX_TOOLKIT_H
