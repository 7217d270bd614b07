//===- Stream.h - Streams and events ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_STREAM_H
#define STREAMEXECUTOR_PYTHON_NATIVE_STREAM_H

#include "Device.h"
#include "KeptObjects.h"

#include <deque>

namespace streamexecutor::python {

class Stream {
public:
  static nb::object create(Device &Dev, int32_t Priority, bool IsIndependent);

  /// \p Owner keeps a borrowed stream valid.
  Stream(Device &Dev, Handle<se_stream> Made, nb::object Owner = {})
      : Dev(Dev), Owner(std::move(Owner)), Self(std::move(Made)) {}

  se_stream *get() const { return Self.get(); }
  const ObjectRef<Device> &getDevice() const { return Dev; }

  /// Whether work on a library's array waits for that library's current stream.
  bool followsLibraries() const { return FollowsLibraries; }

  /// Runs \p Body, which queues work, without the GIL. An exception is how
  /// Python reports a failure, so that does not stay on the stream too.
  template <typename F> void enqueue(const char *Operation, F Body) {
    call(Operation, [&] { return takeIfFailed(Body()); });
  }

  bool wait(Timeout Limit);

  /// Records an event after all work so far, for another stream to wait for.
  se_event *signal();
  /// Holds later work until all that \p Other has now is done.
  void follow(Stream &Other);

  /// Calls `Keep(KeptObjects &)`, to list what the latest work uses.
  template <typename F> void keep(F Keep) {
    if (WasCaptured && isStillCaptured())
      return;
    const bool WasIdle = Kept.isEmpty();
    Keep(Kept);
    if (WasIdle && !Kept.isEmpty())
      noteBusy();
    if (Kept.isBatchFull())
      collect();
  }

  /// Lets go of what finished work used, on every stream. It does not wait.
  static void collectAll();

private:
  struct Fence {
    KeptObjects::Batch Last;
    Handle<se_event> Event;
  };

  se_error *takeIfFailed(se_error *Failure) const {
    if (Failure)
      se_error_release(se_stream_take_error(get()));
    return Failure;
  }

  void noteBusy();
  void collect();
  void release(KeptObjects::Batch Done);
  /// Whether all work is done. This also sets WasCaptured.
  bool poll();
  bool isStillCaptured();

  const ObjectRef<Device> Dev;
  const nb::object Owner;
  const Handle<se_stream> Self;
  bool FollowsLibraries = Dev->isCUDA();
  Handle<se_event> Signal;

  KeptObjects Kept;
  /// The oldest is first. Only the thread that has set IsCollecting uses them.
  std::deque<Fence> Fences;
  bool IsCollecting = false;
  /// A library's capture of the stream keeps its own memory alive, and holding
  /// its arrays would stop it from using that memory again.
  bool WasCaptured = false;
};

struct Event {
  Handle<se_event> Self;
};

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_STREAM_H
