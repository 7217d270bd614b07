//===- TaskList.h - Tasks and their data, packed in slabs -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CPU_TASKLIST_H
#define STREAMEXECUTOR_LIB_CPU_TASKLIST_H

#include "llvm/Support/Alignment.h"

#include <cstddef>
#include <new>

namespace streamexecutor::cpu {

/// Callables in the order in which they were added.
///
/// They are built in large slabs, of which the first is kept for reuse, so a
/// short list allocates nothing. The slabs are not llvm::BumpPtrAllocator's,
/// since that aborts when memory runs out.
class TaskList {
public:
  /// The memory that a task needs beside its callable.
  struct Storage {
    size_t Bytes = 0;
    llvm::Align Alignment;
  };

  /// A link in the list. It is not touched again once Run has been called.
  struct Task {
    Task *Next;
    void (*Run)(Task *);
  };

  TaskList() = default;
  TaskList(const TaskList &) = delete;
  TaskList &operator=(const TaskList &) = delete;
  /// The list must be empty.
  ~TaskList();

  /// Adds the callable that `Make(char *Memory)` returns. The memory is as
  /// \p Extra describes, and lasts until the callable has run. Returns false,
  /// without calling \p Make, if memory has run out.
  template <typename F> [[nodiscard]] bool add(Storage Extra, F Make) {
    struct Node : Task {
      decltype(Make(nullptr)) Body;
    };
    if (!reserve(sizeof(Node) + alignof(Node) + Extra.Bytes +
                 Extra.Alignment.value()))
      return false;
    void *Place = take({sizeof(Node), llvm::Align::Of<Node>()});
    auto RunAndDestroy = [](Task *Self) {
      static_cast<Node *>(Self)->Body();
      static_cast<Node *>(Self)->~Node();
    };
    link(*new (Place) Node{{nullptr, RunAndDestroy}, Make(take(Extra))});
    return true;
  }

  /// Adds a task that the caller keeps alive until it has run.
  void link(Task &Added) {
    *Tail = &Added;
    Tail = &Added.Next;
  }

  /// Runs the tasks, and leaves the list empty.
  void run();

  bool empty() const { return !Head; }
  /// The memory that the list holds.
  size_t getBytes() const { return Bytes; }

private:
  /// The header of a slab, which its memory follows.
  struct Slab {
    Slab *Previous;
    size_t Bytes;
  };

  bool reserve(size_t Needed) {
    return Needed <= size_t(End - Free) || addSlab(Needed);
  }
  char *take(Storage Wanted) {
    char *Begin = Free + llvm::offsetToAlignedAddr(Free, Wanted.Alignment);
    Free = Begin + Wanted.Bytes;
    return Begin;
  }
  bool addSlab(size_t Needed);
  void rewindLatestSlab();

  Task *Head = nullptr;
  Task **Tail = &Head;
  size_t Bytes = 0;
  Slab *Latest = nullptr;
  /// The unused part of the latest slab.
  char *Free = nullptr;
  char *End = nullptr;
};

} // namespace streamexecutor::cpu

#endif // STREAMEXECUTOR_LIB_CPU_TASKLIST_H
