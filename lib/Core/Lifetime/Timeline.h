//===- Timeline.h - How far a stream has got --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// An event after every launch would cost a twentieth of the launch, so a
/// stream's work is numbered in batches. A batch's number is its *ticket*, and
/// new work joins the current batch. The ticket advances only when someone
/// needs to know about progress: at a wait, or when an object that work uses is
/// dropped. Only then is an event recorded, as a *fence* behind the batch.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_LIFETIME_TIMELINE_H
#define STREAMEXECUTOR_LIB_CORE_LIFETIME_TIMELINE_H

#include "Core/Base/DeviceImpl.h"
#include "Core/Base/Shadow.h"
#include "Core/Lifetime/Deadline.h"
#include "Core/Lifetime/LastLaunch.h"

#include <condition_variable>
#include <deque>

namespace streamexecutor::detail {

/// Rises along each timeline, and is never shared by two. Zero has always
/// passed.
using Ticket = uint64_t;

/// A ticket above all that have been handed out so far.
inline Ticket drawTicket() { return drawId<class Timeline>(); }

/// Outlives its stream for as long as any object has a stamp of it.
class Timeline final : public Object {
public:
  Timeline(Ref<DeviceImpl> Device, Handle Stream);
  ~Timeline() override;

  /// The timelines of \p Device that have not ended.
  static std::vector<Ref<Timeline>> listRunning(DeviceImpl &Device);

  DeviceImpl &getDevice() const { return *Device; }
  LastLaunch &getLastLaunch() { return Latest; }

  /// The platform's stream, until close() is called.
  void *getStream() const { return Stream; }

  /// Counts from 1, and is never used again.
  uint64_t getId() const { return Id; }

  Ticket now() const { return Current.load(std::memory_order_acquire); }

  /// The latest ticket whose work is known to be done.
  Ticket getPassed() const { return Passed.load(std::memory_order_acquire); }
  bool hasPassed(Ticket T) const { return T <= getPassed(); }

  /// Whether the stream is closed and all its work is done.
  bool hasEnded() const { return hasPassed(End); }

  /// Starts a new batch, and returns the ticket of the one that ended.
  Ticket advance();
  void notePassed(Ticket T);

  /// Asks the platform which fences have passed, without waiting.
  void poll();

  /// Makes sure that a fence follows \p T, so that a wait for \p T does not
  /// also wait for work that is queued later, and then polls.
  Error seal(Ticket T);

  /// Blocks the host until \p T has passed.
  Error waitFor(Ticket T) { return waitFor(T, {}).takeError(); }
  /// The same, but false if \p Limit is over first.
  Expected<bool> waitFor(Ticket T, const Deadline &Limit);

  /// Holds this stream's later work until \p T has passed on \p Other.
  Error orderAfter(Timeline &Other, Ticket T);

  /// Blocks the host until all work queued so far is done.
  Error synchronize();

  /// The same, but false if \p Limit is over first.
  Expected<bool> synchronizeFor(const Deadline &Limit);

  /// Whether synchronize() would find nothing to wait for.
  Expected<bool> isIdle();

  /// Says that no more work will come. The platform's stream is not used again.
  /// It is destroyed by the poll() that finds its work done or, if the caller
  /// has just called synchronize(), at once.
  void close(bool HasWaited);

private:
  static constexpr Ticket End = UINT64_MAX;

  struct Fence {
    /// The event follows all work up to this ticket.
    Ticket Last = 0;
    /// Shared, so that a thread can ask about it without holding Mutex.
    std::shared_ptr<const Handle> Event;
  };

  /// Returns a fence that follows \p T. It has no event if \p T has passed.
  /// With \p MayWait, a stream that cannot take a fence is waited for instead.
  Expected<Fence> getFence(Ticket T, bool MayWait = false);
  Expected<Fence> recordFence(bool MayWait);
  /// The first fence that follows \p T. The caller holds Mutex.
  std::deque<Fence>::iterator findFence(Ticket T);
  /// Adds to the result of a wait what the core knows of a fault.
  Error checkWait(Error Result) const;

  const Ref<DeviceImpl> Device;
  std::atomic<Ticket> Current{drawTicket()};
  std::atomic<Ticket> Passed{0};
  LastLaunch Latest;
  const uint64_t Id = drawId<Fence>();
  void *const Stream;

  LeafMutex Mutex;
  /// Tells of a change to ThreadsFencing or IsClosing.
  std::condition_variable_any Changed;
  /// The rest is guarded by Mutex.
  Handle OwnedStream;
  unsigned ThreadsFencing = 0;
  bool IsClosing = false;
  /// In the order of their tickets.
  std::deque<Fence> Fences;

  friend struct StreamShadow;
  /// Guarded by the checker's lock.
  std::unique_ptr<Shadow> Checked;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_LIFETIME_TIMELINE_H
