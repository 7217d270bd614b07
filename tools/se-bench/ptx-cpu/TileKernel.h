//===- TileKernel.h - Launches the kernels in kernels/ ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_BENCH_PTX_CPU_TILEKERNEL_H
#define STREAMEXECUTOR_TOOLS_SE_BENCH_PTX_CPU_TILEKERNEL_H

#include "Compare.h"
#include "Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace streamexecutor::bench {

/// The text of a kernel in kernels/.
inline std::string readTileKernel(llvm::StringRef Name) {
  const std::string Program =
      llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  return getOrDie(readFile((llvm::sys::path::parent_path(Program) +
                            "/../data/bench/" + Name + ".ptx")
                               .str()))
      ->getBuffer()
      .str();
}

/// Each takes two inputs, an output of floats, and a size.
template <typename T>
void runTileKernel(Stream &S, const DynamicKernel &K, unsigned Threads,
                   GridDimensions Grid, const GlobalDeviceMemory<T> &A,
                   const GlobalDeviceMemory<T> &B,
                   const GlobalDeviceMemory<float> &C, int N) {
  KernelArgumentList Arguments;
  Arguments.add(A).add(B).add(C).add(N);
  // Triton appends pointers that these kernels do not use.
  while (Arguments.getArgumentCount() < K.getParameters().size())
    Arguments.add(nullptr);
  Arguments.add(SharedDeviceMemory<char>::makeFromElementCount(128 << 10));
  dieIfError(S.thenLaunch(LaunchConfig(Threads, Grid), K, Arguments)
                 .blockHostUntilDone());
}

} // namespace streamexecutor::bench

#endif // STREAMEXECUTOR_TOOLS_SE_BENCH_PTX_CPU_TILEKERNEL_H
