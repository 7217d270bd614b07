//===- ScatterKernel.h - Many small writes in one launch ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_SCATTERKERNEL_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_SCATTERKERNEL_H

#include "platforms/cuda/OwnKernel.h"

namespace streamexecutor::cuda {

/// The kernel `(Batch)`, which writes a few bytes to each of many addresses. A
/// copy costs as much as a launch, and may not span two allocations.
class ScatterKernel {
public:
  struct Piece {
    CUdeviceptr Address;
    uint8_t Count;
    char Bytes[7];
  };

  class Batch {
  public:
    /// False, with nothing added, if there is no room.
    bool add(CUdeviceptr Address, llvm::StringRef Bytes);

  private:
    friend ScatterKernel;
    static constexpr size_t Capacity = 128;
    Piece Pieces[Capacity] = {};
    unsigned Count = 0;
  };

  /// Loads the kernel the first time, which waits for the context. That must be
  /// current.
  Error launch(Batch &Writes, CUstream On);
  void close() { Kernel.close(); }

private:
  OwnKernel Kernel;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_SCATTERKERNEL_H
