//===- Object.h - The base of the runtime's objects -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_OBJECT_H
#define STREAMEXECUTOR_LIB_CORE_OBJECT_H

#include "streamexecutor/detail/Ref.h"

#include <atomic>
#include <cstdint>

namespace streamexecutor::detail {

/// A counted object, which is disposed of when its last Ref goes. If that
/// happens in a callback, where no driver may be called, it is put off until
/// the device next collects its garbage.
class Object {
public:
  Object() = default;
  Object(const Object &) = delete;
  Object &operator=(const Object &) = delete;
  virtual ~Object() = default;

  /// Called when the Owner goes, before its reference does.
  virtual void finish() {}

  virtual void dispose() { delete this; }

  /// For caches that hold bare pointers: fails if the last Ref is already gone.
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
};

/// A number, from 1 up, that no other call with this T gives.
template <typename T> uint64_t drawId() {
  static std::atomic<uint64_t> Next{1};
  return Next.fetch_add(1, std::memory_order_relaxed);
}

template <typename T, typename... Ts> Ref<T> makeRef(Ts &&...Arguments) {
  return Ref<T>(new T(std::forward<Ts>(Arguments)...));
}

struct Access {
  template <typename T> static auto &getImpl(T &Public) { return Public.Impl; }

  template <typename T, typename ImplT> static T wrap(Ref<ImplT> Impl) {
    T Public;
    Public.Impl = decltype(Public.Impl)(std::move(Impl));
    return Public;
  }

  template <typename T, typename... Ts> static T construct(Ts &&...Arguments) {
    return T(std::forward<Ts>(Arguments)...);
  }

  template <typename T> static const auto &getPacked(const T &Arguments) {
    return Arguments.Packed;
  }
  template <typename T> static auto getBuffers(const T &Arguments) {
    return Arguments.Buffers;
  }
  template <typename T> static const auto &getHostKernel(const T &Spec) {
    return Spec.HostKernel;
  }
  template <typename T> static const auto &getHostKernelName(const T &Spec) {
    return Spec.HostKernelName;
  }
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_OBJECT_H
