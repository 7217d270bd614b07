//===- Replay.h - Graphs, and the with block of a replay --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_REPLAY_H
#define STREAMEXECUTOR_PYTHON_NATIVE_REPLAY_H

#include "Stream.h"

#include <mutex>

namespace streamexecutor::python {

/// Wraps an array as a buffer of the runtime's, which owns none of its memory.
Handle<se_buffer> borrowArray(const Device &Dev, const Array &A,
                              se_memory &Out);

/// The runtime's graph, and the arrays of its latest body.
class Graph {
public:
  Graph(se_schedule Schedule, const Graph *SharesScratch);

  se_graph *get() const { return Self.get(); }

  /// Queues the latest body's work again.
  void replayOn(Stream &On);

  /// Refuses an operation that runs at once if the body so far writes any of
  /// the bytes that it uses or, with \p IsWritten, uses any.
  void checkOvertaking(const std::string &Operation, uintptr_t Address,
                       size_t Bytes, bool IsWritten) const;

  /// Lets the garbage collector see a callback that refers to its own graph.
  static int traverse(PyObject *Self, visitproc Visit, void *Context);

private:
  friend class Replay;
  using Turn = std::unique_lock<std::timed_mutex>;

  struct Use {
    nb::object Source, Export;
    /// Kept from body to body, so that the runtime sees nothing new.
    Handle<se_buffer> Borrowed;
    se_memory Memory = {};
    uint64_t Body = 0;
    bool IsWritten = false;
  };
  /// An address and a size.
  using Range = std::pair<uintptr_t, size_t>;
  struct HashRange {
    size_t operator()(const Range &R) const noexcept { return R.first; }
  };

  /// What a replay of one body must do besides launching it.
  struct Duties {
    /// A list of the objects that the work uses, and their size.
    nb::object Objects;
    size_t Bytes = 0;
    /// The libraries whose current streams it follows.
    std::vector<const Producer *> Libraries;
    /// Set if it has launches that named no stream. Their callers count on what
    /// their library does next to see the results.
    bool IsImplicit = false;
    bool HasCallbacks = false;
  };

  /// Calls `Launch(Events)`, between what \p Due asks for.
  template <typename F>
  static void launchWith(Stream &On, const Duties &Due, F Launch);

  /// Waits for another thread's replay, unless the runtime is to refuse this
  /// one.
  Turn takeTurn();

  const Handle<se_graph> Self;
  const bool Infers;
  /// Held from the start of a replay until it is queued. It guards the rest.
  std::timed_mutex Replaying;
  uint64_t Bodies = 0;
  const se_device *BorrowedFor = nullptr;
  std::unordered_map<Range, Use, HashRange> Uses;
  Duties Latest;
};

/// What `stream.replay(graph)` gives.
class Replay {
public:
  Replay(Stream &On, Graph &Target) : On(On), Target(Target) {}

  /// The one whose body this thread is running, if any.
  static Replay *getOpen() { return Open; }

  const ObjectRef<Stream> &getStream() const { return On; }

  void enter();
  void exit(bool HasRaised);

  /// Notes that the body's work uses \p A. With \p IsArgument, this may give a
  /// range for a kernel to take in place of its address.
  const se_memory *use(const Array &A, bool IsWritten, bool IsArgument);
  void keepCallback(nb::handle Callback) {
    Callbacks.push_back(nb::borrow(Callback));
  }
  void noteImplicitLaunch() { Next.IsImplicit = true; }
  /// Some of the body's work was refused, so none may run.
  void spoil() { IsSpoiled = true; }

private:
  void finishUses();
  void cancel();

  static inline thread_local Replay *Open = nullptr;

  const ObjectRef<Stream> On;
  const ObjectRef<Graph> Target;
  /// Set while the body runs: this object, and what watches other libraries.
  nb::object Alive, Guard;
  Graph::Turn Mine;
  Graph::Duties Next;
  std::vector<nb::object> Callbacks;
  bool HasNewObjects = false, IsSpoiled = false;
};

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_REPLAY_H
