//===- Peers.h - The machine's other GPUs -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_PEERS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_PEERS_H

#include "platforms/cuda/Context.h"

#include <map>
#include <memory>
#include <mutex>
#include <optional>

namespace streamexecutor::cuda {

/// The contexts at the two ends of a copy.
struct Route {
  CUcontext Source;
  CUcontext Destination;
};

/// A pool's memory is mapped only on the GPUs that were given access to it, so
/// an ordinary copy cannot reach it from any other. The driver's peer copies
/// can, but must be told each side's context, which this finds.
class Peers {
public:
  Peers(CUdevice Device, CUcontext Context)
      : Device(Device), Context(Context) {}

  /// The route of a copy between device memories, or none if both are on this
  /// GPU. Needs the context current.
  Expected<std::optional<Route>> findRoute(const SE_Copy &Copy);

private:
  /// This context, unless \p Address is on another GPU.
  Expected<CUcontext> findContext(const void *Address);

  const CUdevice Device;
  const CUcontext Context;
  std::mutex Mutex;
  /// Kept for as long as a copy may be queued. Guarded by Mutex.
  std::map<CUdevice, std::unique_ptr<PrimaryContext>> Primaries;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_PEERS_H
