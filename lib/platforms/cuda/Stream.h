//===- Stream.h - Streams and events ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// All of this needs the context current. A stream's other users may capture it
/// at any time, so whatever would invalidate a capture is refused first.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAM_H
#define STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAM_H

#include "platforms/cuda/Driver.h"
#include <atomic>
#include <optional>

namespace streamexecutor::cuda {

class Stream {
public:
  Stream() = default;
  /// Borrows \p Handle.
  explicit Stream(CUstream Handle)
      : Handle(Handle), BornInCapture(getCaptureId()) {}
  /// Waits for work that the core could not.
  ~Stream();

  Error create();
  CUstream get() const { return Handle; }

  CUstream lend() {
    IsLent = true;
    return Handle;
  }
  /// Whether the handle means a stream only in the current context.
  bool isDefault() const {
    return !Handle || Handle == CU_STREAM_LEGACY ||
           Handle == CU_STREAM_PER_THREAD;
  }
  /// Fails if work here would invalidate the capture of another stream, as the
  /// legacy stream's does.
  Error checkUsable() const;
  Expected<bool> isCapturing() const;
  /// Fails as unsupported during a capture.
  Error checkNotCapturing(const char *Action);

  /// Returns a stream whose progress stands for this one's, for all threads.
  Expected<CUstream> getForWaiting();
  Error synchronize();
  /// Notes whether the latest wait or fence has failed.
  Error noteWait(Error E);

private:
  std::optional<cuuint64_t> getCaptureId() const;

  CUstream Handle = nullptr;
  /// While this capture lasts, no work of ours has reached the device.
  std::optional<cuuint64_t> BornInCapture;
  OwnedStream Created;
  /// No one can capture a stream of ours whose handle was never given out.
  std::atomic<bool> IsLent{false};
  std::atomic<bool> MayHaveWork{false};
};

class Event {
public:
  Error create(uint32_t Flags);
  CUevent get() const { return Handle.get(); }

  Error record(Stream &On);
  Error makeWait(Stream &Waiter) const;
  Expected<bool> query(bool Block) const;

private:
  Owned<CUevent, &DriverAPI::cuEventDestroy> Handle;
  bool IsFence = false;
  /// Whether the latest record went into a captured graph, not to the device.
  std::atomic<bool> IsCaptured{false};
};

} // namespace streamexecutor::cuda

#endif // STREAMEXECUTOR_LIB_PLATFORMS_CUDA_STREAM_H
