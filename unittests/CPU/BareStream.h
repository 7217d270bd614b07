//===- BareStream.h - A platform's stream, without the core -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CPU_BARESTREAM_H
#define STREAMEXECUTOR_UNITTESTS_CPU_BARESTREAM_H

#include "Conformance/Testing.h"
#include "streamexecutor/PlatformDevice.h"

#include <future>
#include <optional>

namespace streamexecutor::conformance {

/// A stream, for tests of the PlatformDevice interface.
class BareStream {
public:
  explicit BareStream(PlatformDevice &Backend, int32_t Priority = 0)
      : Backend(Backend),
        Handle(must(Priority ? Backend.createStreamWithPriority(Priority)
                             : Backend.createStream())) {}
  /// Borrows the driver's stream.
  BareStream(PlatformDevice &Backend, const SE_Native &Native)
      : Backend(Backend), Handle(must(Backend.borrow(Native))) {}
  BareStream(const BareStream &) = delete;
  BareStream &operator=(const BareStream &) = delete;
  ~BareStream() {
    release();
    if (Released.valid())
      consumeError(synchronize());
    Backend.destroy(SE_OBJECT_STREAM, Handle);
  }

  static SE_Native describe(void *Native) {
    return {sizeof(SE_Native), SE_OBJECT_STREAM, 0, Native, 0, nullptr};
  }

  void *get() const { return Handle; }
  void *lend() { return must(Backend.lend(SE_OBJECT_STREAM, Handle)); }
  Error synchronize() { return Backend.synchronize(Handle); }
  Expected<bool> query() { return Backend.queryStream(Handle); }
  void pollUntilDone() {
    while (!must(query()))
      ;
  }

  /// Queues a call of \p Body, which must outlive it.
  template <typename F> void call(F &Body) {
    must(Backend.callback(
        Handle,
        {sizeof(SE_Callback),
         [](void *Context) { (*static_cast<F *>(Context))(); }, &Body}));
  }

  /// Holds up later work until release(). A stream may be held only once.
  void hold() {
    Released = Releaser.emplace().get_future();
    must(Backend.callback(
        Handle,
        {sizeof(SE_Callback),
         [](void *Future) { static_cast<std::future<void> *>(Future)->wait(); },
         &Released}));
  }
  void release() { Releaser.reset(); }

private:
  PlatformDevice &Backend;
  void *const Handle;
  std::optional<std::promise<void>> Releaser;
  std::future<void> Released;
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CPU_BARESTREAM_H
