//===- Mutex.h - The core's locks, and their order --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A lock is held only to read or change a few members. Under one, the core
/// never calls a platform, runs the user's code or destroys an Object, so no
/// thread can be stuck behind it. Builds with assertions check that, and the
/// order below.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_MUTEX_H
#define STREAMEXECUTOR_LIB_CORE_BASE_MUTEX_H

#include "Support/SpinLock.h"

#include <atomic>
#include <cassert>
#include <mutex>
#include <thread>

namespace streamexecutor::detail {

/// A thread that holds a lock may take only one that comes later in this list.
enum class LockRank {
  /// The list of what gives memory back when a device runs out.
  Reserves,
  Recorder,
  MemoryCache,
  ModuleMembers,
  Resource,
  Tracer,
  Checker,
  /// Every other lock. None is taken under it.
  Leaf
};

/// One bit for each LockRank, kept only in builds with assertions.
inline thread_local unsigned HeldLockRanks = 0;

inline void assertNoLockIsHeld() {
  assert(!HeldLockRanks && "this may block or run the user's code");
}

template <LockRank Rank, typename LockT = std::mutex> class RankedLock {
public:
  void lock() {
    assert(HeldLockRanks < Bit && "locks were taken out of order");
    Lock.lock();
#ifndef NDEBUG
    HeldLockRanks |= Bit;
#endif
  }

  void unlock() {
#ifndef NDEBUG
    HeldLockRanks &= ~Bit;
#endif
    Lock.unlock();
  }

private:
  static constexpr unsigned Bit = 1U << static_cast<unsigned>(Rank);

  LockT Lock;
};

using LeafMutex = RankedLock<LockRank::Leaf>;

/// Lets threads take turns at one slow job on one object, such as loading a
/// module or replaying a graph. Unlike a lock, it is held while a platform or
/// the user's code runs, so only a call that needs that very job may wait for
/// it.
class Turn {
public:
  void lock() {
    assertNoLockIsHeld();
    assert(!isMine() && "the thread would wait for itself");
    Mutex.lock();
    Holder.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }

  // NOLINTNEXTLINE(readability-identifier-naming)
  bool try_lock() {
    if (isMine() || !Mutex.try_lock())
      return false;
    Holder.store(std::this_thread::get_id(), std::memory_order_relaxed);
    return true;
  }

  void unlock() {
    Holder.store({}, std::memory_order_relaxed);
    Mutex.unlock();
  }

  /// Whether the calling thread has the turn.
  bool isMine() const {
    return Holder.load(std::memory_order_relaxed) == std::this_thread::get_id();
  }

private:
  std::mutex Mutex;
  std::atomic<std::thread::id> Holder{std::thread::id()};
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_MUTEX_H
