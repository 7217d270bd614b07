//===- Capture.h - The work of a native call --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CAPTURE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CAPTURE_H

#include "platforms/cuda/Driver.h"

#include <mutex>
#include <vector>

namespace streamexecutor::cuda {

/// The streams that native calls are captured on. A library may remember one,
/// so none is destroyed before the device, or used for anything else.
class CaptureStreams {
public:
  Expected<OwnedStream> take();
  void give(OwnedStream Finished);
  void close() { Idle.clear(); }

private:
  std::mutex Mutex;
  /// Guarded by Mutex.
  std::vector<OwnedStream> Idle;
};

/// All calls need the context current.
class Capture {
public:
  /// Replaces the work by what \p Call queues.
  Error record(CaptureStreams &Streams, const SE_NativeCall &Call);

  CUgraph get() const { return Source.get(); }
  /// Whether the driver would refuse it as a part of another graph. That is so
  /// if it allocates, as cuBLAS does when it has been given no workspace.
  bool standsAlone() const { return StandsAlone; }

  Error launch(CUstream On);

private:
  OwnedGraph Source;
  bool StandsAlone = false;
  /// Made at the first launch(), and updated at later ones.
  OwnedExecutable Executable;
  bool IsExecutableStale = false;
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_CAPTURE_H
