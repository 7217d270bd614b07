//===- Collector.h - Freeing what work no longer uses -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// An object that is dropped while queued work uses it is *garbage*. It waits
/// in the *backlog* of each stream that has such work. There is no thread to
/// free it: calls that allocate or wait do, each a bounded share.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_LIFETIME_COLLECTOR_H
#define STREAMEXECUTOR_LIB_CORE_LIFETIME_COLLECTOR_H

#include "Core/Lifetime/Timeline.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallPtrSet.h"

#include <list>
#include <map>

namespace streamexecutor::detail {

/// Says that work up to Last, on one stream, uses an object.
struct Stamp {
  Ref<Timeline> On;
  Ticket Last;
};
using StampList = llvm::SmallVector<Stamp, 2>;

/// The memory that destroying an object would give back.
struct Footprint {
  /// Null for memory of any device and kind.
  const DeviceImpl *Device;
  /// SE_OBJECT_DEVICE_MEMORY or SE_OBJECT_HOST_MEMORY.
  SE_ObjectKind Kind;
  /// What it is sure to give back, and the most that it might.
  size_t Bytes, MaxBytes = Bytes;
  /// Set for code and graphs, whose memory only the driver knows.
  bool IsUnsized = false;
};

/// An object that can become garbage.
class Collectable : public Object {
public:
  using Object::Object;

  /// It is called under a lock.
  virtual Footprint getFootprint() const = 0;

  /// Called once no reference and no work is left.
  virtual void destroy() { delete this; }

private:
  friend class Collector;

  /// How many backlogs this is in.
  std::atomic<unsigned> Backlogs{0};
};

/// Holds memory that it can do without, and gives it up when a device runs out.
class Reserve {
public:
  /// Moves references to that memory into \p Released. It is called under a
  /// lock of rank Reserves.
  virtual void giveUp(Leftovers &Released) = 0;

protected:
  ~Reserve() = default;
};

class Collector final : public DevicePart {
public:
  explicit Collector(DeviceImpl &Device);
  ~Collector() override;

  /// Destroys \p Garbage once each of \p Pending, which is not empty, has
  /// passed.
  static void retire(Collectable &Garbage, const StampList &Pending);

  /// Polls a timeline that has been closed, until it ends.
  void watchUntilEnd(Timeline &Closed);

  /// Frees garbage that no work uses any more, and waits for no stream. It
  /// visits backlogs in rotation, and only a few that are still busy, so its
  /// cost does not grow with their number. After a wait, \p Waited is that
  /// stream.
  void collect(Timeline *Waited = nullptr) {
    if (LLVM_UNLIKELY(HasBacklogs.load(std::memory_order_relaxed) ||
                      hasDropped()))
      collectSome(Waited);
  }

  /// The same, for every stream.
  void collectAll();

  /// \name Running out of memory
  /// @{
  void addReserve(Reserve &R);
  void removeReserve(Reserve &R);

  /// Calls \p Try, which needs \p Bytes of memory of \p Kind. While it runs out
  /// of memory, frees what can be freed, waits for garbage that could help, and
  /// calls it again. Zero bytes stands for an unknown amount.
  template <typename F>
  Error retryIfOutOfMemory(F Try, SE_ObjectKind Kind = SE_OBJECT_DEVICE_MEMORY,
                           size_t Bytes = 0) {
    Error E = Try();
    return LLVM_LIKELY(!E) ? std::move(E)
                           : recover(std::move(E), Try, Kind, Bytes);
  }

  /// The same, for a function that makes a platform's object.
  Expected<Handle> create(llvm::function_ref<Expected<Handle>()> Make) {
    Handle Made;
    if (Error E = retryIfOutOfMemory([&] { return Make().moveInto(Made); }))
      return E;
    return Made;
  }
  /// @}

private:
  class Recovery;

  /// A sweep stops after this many backlogs that had nothing to free. If it has
  /// to, that many busy streams are not worth asking at every call, and the
  /// next few calls skip theirs.
  static constexpr unsigned MaxBusyBacklogs = 2, CallsBetweenSweeps = 7;

  struct Backlog {
    Ref<Timeline> On;
    std::multimap<Ticket, Collectable *> Garbage;
    bool IsClosed = false;
    /// Set while the stream takes no fence, as during a capture.
    bool IsStuck = false;
  };

  /// The devices that have a collector.
  static std::vector<Ref<DeviceImpl>> listDevices();

  Error recover(Error First, llvm::function_ref<Error()> Try,
                SE_ObjectKind Kind, size_t Bytes);

  bool hasDropped() const {
    return !Device.DroppedByCallbacks.isEmpty() ||
           !Device.DroppedByKernels.isEmpty();
  }

  /// The caller holds Mutex.
  Backlog &getBacklog(Timeline &On);
  void collectSome(Timeline *Waited);
  /// Visits each backlog but \p Skipped once. False if it gave up first, after
  /// \p MaxBusyStreams that had nothing to free.
  bool sweep(const Timeline *Skipped, size_t MaxBusyStreams);
  void disposeOfDropped();
  /// Frees the garbage that \p On has passed. False if its backlog stays as it
  /// was.
  bool visit(Timeline &On);

  DeviceImpl &Device;
  std::atomic<bool> HasBacklogs{false};
  /// How many more calls of collect() do not sweep. A lost update is harmless.
  std::atomic<unsigned> CallsToRest{0};
  /// How many threads have taken objects from the lists, and not yet freed
  /// them.
  std::atomic<unsigned> ThreadsFreeing{0};

  LeafMutex Mutex;
  /// These three are guarded by Mutex. The backlog that is next to be visited
  /// is first.
  std::list<Backlog> Backlogs;
  llvm::DenseMap<Timeline *, std::list<Backlog>::iterator> BacklogOf;
  /// The stream that got garbage last, if it still has a backlog.
  Timeline *Latest = nullptr;

  RankedLock<LockRank::Reserves> ReservesMutex;
  /// Guarded by ReservesMutex.
  llvm::SmallPtrSet<Reserve *, 4> Reserves;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_LIFETIME_COLLECTOR_H
