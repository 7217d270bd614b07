//===- Timeline.h - How far a stream has got ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// An event after every launch would cost a twentieth of the launch, so
/// progress is tracked in stretches. All work is stamped with its stream's
/// current ticket. The ticket advances only when someone needs to know about
/// progress: a wait, or an object dropped while in use. An event is recorded
/// only then, as a fence.
///
/// Submitting takes no lock. A ticket advances before its fence is recorded,
/// and a submitter reads the ticket again after the driver has taken its work.
/// If it is unchanged, any fence for it comes after that work; if not, the
/// submitter stamps again with the new ticket.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_TIMELINE_H
#define STREAMEXECUTOR_LIB_CORE_TIMELINE_H

#include "Core/DeviceImpl.h"
#include "Core/LastLaunch.h"

#include <deque>
#include <map>

namespace streamexecutor::detail {

class Resource;

/// Rises along each timeline, and is never shared by two. Zero is always past.
using Ticket = uint64_t;

/// Outlives its stream for as long as anything remembers having been used
/// there.
class Timeline final : public Object {
public:
  Timeline(Ref<DeviceImpl> Device, Handle Stream);

  DeviceImpl &getDevice() const { return *Device; }
  LastLaunch &getLastLaunch() { return Latest; }

  Ticket now() const { return Current.load(std::memory_order_acquire); }

  /// Whether the work stamped \p T is known to be done.
  bool hasPassed(Ticket T) const {
    return T <= Passed.load(std::memory_order_acquire);
  }

  /// Whether the stream is gone and all its work is done.
  bool hasEnded() const { return hasPassed(End); }

  /// Starts a new stretch, and returns the ticket of the one that ended.
  Ticket advance();
  void notePassed(Ticket T);

  /// Makes sure that a wait for \p T does not also wait for work queued later.
  Error seal(Ticket T);

  /// Blocks the host until \p T has passed.
  Error waitFor(Ticket T);

  /// Holds later work on another stream until \p T has passed.
  Error makeWait(Ticket T, PlatformDevice &Backend, void *Waiter);

  /// Blocks the host until all work queued so far is done.
  Error synchronize();

  /// Disposes of \p Garbage once \p T has passed.
  void retainUntil(Ticket T, Resource *Garbage);

  /// Disposes of what no longer has to wait.
  void poll();

  /// Blocks until all that is retained of \p Owner's may go. False if that
  /// gained nothing.
  bool waitForRetained(const DeviceImpl &Owner);

  /// Says that no more work will come. The platform's stream is not used again,
  /// and is destroyed once its work is done: at once, if the caller has just
  /// called synchronize().
  void close(bool HasWaited);

private:
  static constexpr Ticket End = UINT64_MAX;

  /// Shared, so that a thread can wait for the event without holding Mutex.
  using Fence = std::shared_ptr<const Handle>;

  /// Returns an event that follows \p T, or null if \p T has passed.
  Expected<Fence> getFence(Ticket T);
  Expected<Fence> getFenceLocked(Ticket T);
  Ticket advanceLocked();
  void queryFencesLocked();

  const Ref<DeviceImpl> Device;
  std::atomic<Ticket> Current;
  std::atomic<Ticket> Passed{0};
  LastLaunch Latest;

  std::mutex Mutex;
  /// The rest is guarded by Mutex.
  Handle Stream;
  bool Closed = false;
  /// Each fence follows all tickets up to its own.
  std::deque<std::pair<Ticket, Fence>> Fences;
  std::multimap<Ticket, Resource *> Retained;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_TIMELINE_H
