//===- FirstValues.h - What a module's variables held at first ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_FIRSTVALUES_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_FIRSTVALUES_H

#include "Effects/ImageVariables.h"
#include "platforms/cuda/ScatterKernel.h"
#include "platforms/cuda/StreamPool.h"

#include <optional>

namespace streamexecutor::cuda {

/// A copy of a module's variables, with which it can start afresh. All calls
/// need the context current, and are done when they return.
class FirstValues {
public:
  /// Reads a module that has just been loaded. It gives nothing if the module
  /// may have state that cannot be copied.
  static std::optional<FirstValues>
  read(CUmodule Module, const ImageVariables &InImage, StreamPool &Streams);

  /// Only the host can write constants, so the caller says whether it has.
  Error restore(bool WithConstants, StreamPool &Streams,
                ScatterKernel &Scatter) const;

private:
  struct Variable {
    CUdeviceptr Address;
    bool IsConstant;
    std::string Bytes;
  };
  std::vector<Variable> Variables;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_FIRSTVALUES_H
