//===- Resource.h - An object that queued work may need -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_RESOURCE_H
#define STREAMEXECUTOR_LIB_CORE_RESOURCE_H

#include "Core/Timeline.h"

namespace streamexecutor::detail {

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
  /// one. In steady state this is one comparison and writes nothing.
  bool tryUse(Timeline &Line, Ticket Now) {
    return LLVM_LIKELY(First.Last.load(std::memory_order_relaxed) == Now) ||
           tryUseAgain(Line, Now);
  }

  /// Stamps a use that the caller has checked.
  void use(Timeline &Line, Ticket Now);

  /// Blocks the host until the uses stamped so far have passed.
  Error waitUntilIdle();

  void dispose() override;

protected:
  /// Called once no reference and no queued work is left.
  virtual void reclaim() { delete this; }

  /// The latest use on each stream.
  llvm::SmallVector<std::pair<Ref<Timeline>, Ticket>, 2> getUses();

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
