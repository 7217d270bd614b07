//===- Streams.h - Streams, and their reuse ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_INTEGRATIONS_MLIR_STREAMS_H
#define STREAMEXECUTOR_INTEGRATIONS_MLIR_STREAMS_H

#include "Token.h"
#include "streamexecutor-c/Stream.h"

#include <atomic>
#include <mutex>

namespace streamexecutor::mgpu {

class Stream : public Token {
public:
  /// Checks a handle that the program gave.
  static se_error *find(void *HandleOrNull, Stream *&Out);

  /// The stream of a device that is never destroyed.
  static se_error *getDefault(se_device *Device, Stream *&Out);

  se_device *getDevice() const { return Device; }

  /// Calls \p Work with the runtime's stream, on which it may queue anything.
  template <typename F> se_error *queue(F Work) {
    MayBeBusy.store(true, std::memory_order_relaxed);
    return passOn(Work(Handle));
  }

  se_error *wait() {
    MayBeBusy.store(false, std::memory_order_relaxed);
    return passOn(se_stream_wait(Handle));
  }

  void destroy();

  /// \name As an event
  /// MLIR may hand one stream to several threads, each as an event of its own
  /// to wait for and destroy. So a retired stream's handle stays valid for
  /// good. Both wait on the host.
  /// @{
  se_error *waitAsEvent();
  se_error *retire();
  /// @}

private:
  friend class StreamPool;

  /// A failure is reported once, and does not make the stream skip later work.
  se_error *passOn(se_error *FailureOrNull) {
    if (FailureOrNull)
      se_error_release(se_stream_take_error(Handle));
    return FailureOrNull;
  }

  se_device *Device = nullptr;
  se_stream *Handle = nullptr;
  /// Whether it has been given work since the last wait.
  std::atomic<bool> MayBeBusy{false};
  /// Orders the uses as an event.
  std::mutex EventMutex;
};

} // namespace streamexecutor::mgpu

#endif // STREAMEXECUTOR_INTEGRATIONS_MLIR_STREAMS_H
