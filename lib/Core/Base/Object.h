//===- Object.h - The base of the runtime's objects -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_OBJECT_H
#define STREAMEXECUTOR_LIB_CORE_BASE_OBJECT_H

#include "Core/Base/Mutex.h"
#include "Core/Base/Ref.h"

#include <atomic>
#include <cstdint>
#include <vector>

namespace streamexecutor::detail {

/// What an object is to the C API. The values are unlike what other memory is
/// likely to hold.
enum class HandleKind : uint32_t {
  None = 0x5E0B1EC0,
  ArgumentList,
  Buffer,
  Device,
  Error,
  Event,
  Graph,
  Kernel,
  Module,
  Platform,
  Stream
};

/// A reference-counted object. It is disposed of when its last Ref goes or, if
/// that thread may not call a driver, later, from a DropList.
class Object {
public:
  explicit Object(HandleKind Kind = HandleKind::None) : Kind(Kind) {}
  Object(const Object &) = delete;
  Object &operator=(const Object &) = delete;
  virtual ~Object() = default;

  /// The kind of what a caller claims to be an Object, which need not be one.
  __attribute__((no_sanitize("vptr"))) static HandleKind
  peekKind(const void *Claimed) {
    return static_cast<const Object *>(Claimed)->Kind;
  }

  /// Called when the user lets go of the object's Owner, even if other
  /// references remain.
  virtual void finish() {}

  virtual void dispose() { delete this; }

  /// For tables that hold bare pointers: fails if the last Ref is already gone.
  bool tryRetain();

  bool hasOneReference() const {
    return References.load(std::memory_order_acquire) == 1;
  }

protected:
  /// Counts a reference to an object that has none, for Ref::adopt.
  void setOneReference() { References.store(1, std::memory_order_relaxed); }

private:
  friend void retain(Object *O);
  friend void release(Object *O);

  std::atomic<uint32_t> References{0};
  const HandleKind Kind;
};

/// Objects with no reference left, which another thread is to dispose of.
class DropList {
public:
  bool isEmpty() const { return IsEmpty.load(std::memory_order_relaxed); }
  void add(Object *Dropped);
  std::vector<Object *> take();

private:
  std::atomic<bool> IsEmpty{true};
  LeafMutex Mutex;
  /// Guarded by Mutex.
  std::vector<Object *> Objects;
};

/// References that are kept only so that they go after a lock has been let go.
using Leftovers = std::vector<Ref<Object>>;

/// A number, from 1 up, that no other call with this T gives.
template <typename T> uint64_t drawId() {
  static std::atomic<uint64_t> Next{1};
  return Next.fetch_add(1, std::memory_order_relaxed);
}

template <typename T, typename... Ts> Ref<T> makeRef(Ts &&...Arguments) {
  return Ref<T>(new T(std::forward<Ts>(Arguments)...));
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_OBJECT_H
