//===- Resource.h - An object that queued work may need ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_LIFETIME_RESOURCE_H
#define STREAMEXECUTOR_LIB_CORE_LIFETIME_RESOURCE_H

#include "Core/Lifetime/Collector.h"

namespace streamexecutor::detail {

/// Keeps a *stamp* for each stream that has used it: the ticket of its latest
/// use there. It is destroyed only when all of them have passed. Work holds no
/// reference to it, so a launch counts none.
class Resource : public Collectable {
public:
  explicit Resource(Ref<DeviceImpl> Device, HandleKind Kind = HandleKind::None)
      : Collectable(Kind), Device(std::move(Device)) {}

  DeviceImpl &getDevice() const { return *Device; }

  /// Fails if the object stands for an error, or for memory that is gone.
  virtual Error checkUsable() const { return Error::success(); }

  /// Notes a use that the caller has checked, after queueing whatever must come
  /// before the stream's first.
  Error stamp(Timeline &On, Ticket Now) {
    return LLVM_LIKELY(First.Last.load(std::memory_order_relaxed) == Now)
               ? Error::success()
               : stampSlowly(On, Now);
  }

  /// The same with no check by the caller. It is false if this is of another
  /// device than \p On, or if stamp() fails. In steady state it is one
  /// comparison, and writes nothing.
  bool tryStamp(Timeline &On, Ticket Now) {
    return LLVM_LIKELY(First.Last.load(std::memory_order_relaxed) == Now) ||
           tryStampBelowRoot(On, Now);
  }

  /// The same, if that takes no lock and no call to the platform.
  bool tryStampAgain(const Timeline &On, Ticket Now) {
    if (!getFirstStamp(On))
      return false;
    raise(First, Now);
    return true;
  }

  /// Notes a use that needs nothing queued before it.
  void setStamp(Timeline &On, Ticket Now);

  /// All the stamps, passed or not.
  StampList getStamps();

  /// The stamps of all unfinished work that may touch this.
  virtual StampList getPendingWork() { return getPendingStamps(); }

  /// Blocks the host until that work has passed.
  Error waitUntilIdle() { return waitUntilIdle({}).takeError(); }
  /// The same, but false if \p Limit is over first.
  Expected<bool> waitUntilIdle(const Deadline &Limit);

  /// The stamps, not on \p Except, that are not known to have passed.
  StampList getPendingStamps(const Timeline *Except = nullptr);

  Footprint getFootprint() const override {
    return {Device.get(), SE_OBJECT_DEVICE_MEMORY, 0, 0, /*IsUnsized=*/true};
  }
  void dispose() override;

protected:
  virtual Error prepareFirstUse(Timeline &) { return Error::success(); }

  /// \name For an object that no one else can reach
  /// @{
  bool isStampedOnlyOn(const Timeline &On) const {
    return First.On.load(std::memory_order_relaxed) == &On &&
           !First.Next[0].load(std::memory_order_relaxed) &&
           !First.Next[1].load(std::memory_order_relaxed);
  }
  /// The stamp of the stream that stamped this first, or zero if that is not
  /// \p On.
  Ticket getFirstStamp(const Timeline &On) const {
    return First.On.load(std::memory_order_relaxed) == &On
               ? First.Last.load(std::memory_order_relaxed)
               : 0;
  }
  /// Has each other stream's next use count as its first. Their stamps must
  /// have passed.
  void forgetOtherStamps();
  void resetFirstStamp(Ticket Last) {
    First.Last.store(Last, std::memory_order_relaxed);
  }
  /// @}

private:
  /// A node of a binary tree. The bits of a timeline's id, from the lowest,
  /// spell the path on which its node lies. Nodes are added under Mutex and
  /// never removed, so a stream finds its own without the lock. One whose
  /// stream has ended is given to another.
  struct Node {
    Node() = default;
    Node(const Node &) = delete;
    Node &operator=(const Node &) = delete;
    ~Node();

    template <typename F> void forEach(F &&Visit);

    std::atomic<Ticket> Last{0};
    /// A counted reference, or null.
    std::atomic<Timeline *> On{nullptr};
    std::atomic<Node *> Next[2] = {};
    /// Whether it is in the list that Recent starts, and its successor there.
    std::atomic<bool> IsRecent{false};
    Node *NextRecent = nullptr;
  };

  Error stampSlowly(Timeline &On, Ticket Now);
  bool tryStampBelowRoot(Timeline &On, Ticket Now);
  bool tryStampSlowly(Timeline &On, Ticket Now);
  Node *findNode(const Timeline &On);
  Node &addNode(Timeline &On);
  void raise(Node &N, Ticket Now);

  /// The root. It is never given to a stream of another device, so that a
  /// matching ticket here stands in for the check of the device.
  Node First;
  const Ref<DeviceImpl> Device;
  RankedLock<LockRank::Resource> Mutex;
  /// The nodes, besides the root, whose stamps are not known to have passed. A
  /// wait reads only these, however many streams have come and gone. Guarded by
  /// Mutex.
  Node *Recent = nullptr;
};

/// Blocks the host until each stamp has passed, and returns the first failure.
/// It is false if \p Limit is over first.
Expected<bool> waitForAll(const StampList &Pending, const Deadline &Limit);
inline Error waitForAll(const StampList &Pending) {
  return waitForAll(Pending, {}).takeError();
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_LIFETIME_RESOURCE_H
