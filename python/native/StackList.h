//===- StackList.h - A list whose greatest length is known ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_STACKLIST_H
#define STREAMEXECUTOR_PYTHON_NATIVE_STACKLIST_H

#include <cassert>
#include <memory>

namespace streamexecutor::python {

/// Its elements never move, and lie inside it unless there may be many.
template <typename T> class StackList {
public:
  explicit StackList(size_t Capacity)
      : Capacity(Capacity),
        First(Capacity <= InlineCount
                  ? reinterpret_cast<T *>(Room)
                  : std::allocator<T>().allocate(Capacity)) {}
  StackList(const StackList &) = delete;
  StackList &operator=(const StackList &) = delete;
  ~StackList() {
    std::destroy(begin(), end());
    if (Capacity > InlineCount)
      std::allocator<T>().deallocate(First, Capacity);
  }

  /// The new element is not zeroed.
  T &add() {
    assert(size() < Capacity);
    return *new (Last++) T;
  }
  void removeLast() { std::destroy_at(--Last); }

  T *begin() const { return First; }
  T *end() const { return Last; }
  size_t size() const { return Last - First; }

private:
  static constexpr size_t InlineCount = 32;

  const size_t Capacity;
  T *const First;
  T *Last = First;
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  alignas(T) char Room[InlineCount * sizeof(T)];
};

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_STACKLIST_H
