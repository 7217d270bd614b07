//===- Resource.h - An object that queued work may need -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_RESOURCE_H
#define STREAMEXECUTOR_LIB_CORE_RESOURCE_H

#include "Core/Timeline.h"

#include <optional>

namespace streamexecutor::detail {

class StreamImpl;

/// Remembers its latest use on each stream, and is reclaimed only when all of
/// them have passed. Work holds no reference to it, so a launch counts none.
class Resource : public Object {
public:
  explicit Resource(Ref<DeviceImpl> Device) : Device(std::move(Device)) {}
  ~Resource() override;

  DeviceImpl &getDevice() const { return *Device; }

  /// Fails if the object stands for an error, or for memory that is gone.
  virtual Error checkUsable() const { return Error::success(); }

  /// Stamps a use, if this is known to be usable on \p Line from an earlier
  /// one. In steady state this is a comparison or two, and writes nothing.
  bool tryUse(Timeline &Line, Ticket Now) {
    if (LLVM_LIKELY(First.Last.load(std::memory_order_relaxed) == Now))
      return true;
    const Use *Second = First.Next.load(std::memory_order_acquire);
    return (Second && Second->Last.load(std::memory_order_relaxed) == Now) ||
           tryUseAgain(Line, Now);
  }

  /// Stamps a use that the caller has checked.
  void use(Timeline &Line, Ticket Now);

  bool isUsedOn(const Timeline &Line) { return findUse(Line); }

  /// Queues on \p S whatever must come before its first use of this.
  virtual Error prepareFirstUse(StreamImpl &) { return Error::success(); }

  using UseList = llvm::SmallVector<std::pair<Ref<Timeline>, Ticket>, 2>;

  /// The latest use on each stream.
  UseList getUses();

  /// The work that may touch this.
  virtual UseList getAccesses() { return getUses(); }

  /// Blocks the host until that work has passed.
  Error waitUntilIdle();

  /// A use, not on \p Except, that is not known to have passed. The caller has
  /// the last reference, or there is none.
  std::optional<std::pair<Timeline *, Ticket>>
  findPendingUse(const Timeline *Except) const;

  void dispose() override;

protected:
  /// \name For an object that no one else can reach
  /// @{
  bool isUsedOnlyOn(const Timeline &Line) const {
    return First.Line.load(std::memory_order_relaxed) == &Line &&
           !First.Next.load(std::memory_order_relaxed);
  }
  Ticket getLastUse(const Timeline &Line) const {
    return First.Line.load(std::memory_order_relaxed) == &Line
               ? First.Last.load(std::memory_order_relaxed)
               : 0;
  }
  void setFirstUse(Ticket Last) {
    First.Last.store(Last, std::memory_order_relaxed);
  }
  /// @}

private:
  /// Entries are added under Mutex and never removed, so that a stream can find
  /// its own without the lock. One whose stream has ended is given to another.
  struct Use {
    std::atomic<Ticket> Last{0};
    /// A counted reference.
    std::atomic<Timeline *> Line{nullptr};
    std::atomic<Use *> Next{nullptr};

    void stamp(Ticket Now);
  };

  bool tryUseAgain(Timeline &Line, Ticket Now);
  Use *findUse(const Timeline &Line);

  Use First;
  const Ref<DeviceImpl> Device;
  std::mutex Mutex;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_RESOURCE_H
