//===- Submission.h - Queueing a command with its arrays --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_PYTHON_NATIVE_SUBMISSION_H
#define STREAMEXECUTOR_PYTHON_NATIVE_SUBMISSION_H

#include "Replay.h"
#include "StackList.h"

namespace streamexecutor::python {

/// An array that a command uses.
struct UsedArray : Array {
  bool IsWritten = true;
  /// Set for a kernel's argument.
  bool IsArgument = false;
  /// Whether it must be kept alive and ordered. It is not if the caller does
  /// both, as Triton's do outside a replay.
  bool IsManaged = true;

  /// What the runtime is to be given. submit() sets it.
  se_memory Memory;
  /// Set if that was borrowed for this command alone.
  Handle<se_buffer> Borrowed;
};
using UsedArrays = StackList<UsedArray>;

/// Adds an array that is no kernel's argument, and so may also be the host's
/// memory. \p Role is what an error calls it.
UsedArray &addSide(UsedArrays &Arrays, const Device &Dev, nb::handle Object,
                   const char *Role, bool IsWritten);

/// Sets each array's Memory, and orders \p On after their libraries' work.
/// \p Ordered is a library whose current stream is known to be \p On.
void prepareArrays(Stream &On, Replay *Recording, UsedArrays &Arrays,
                   const Producer *Ordered);

/// The replay that records this thread's work on \p On, if any.
inline Replay *findRecording(const Stream &On) {
  Replay *Open = Replay::getOpen();
  return Open && &*Open->getStream() == &On ? Open : nullptr;
}

/// Runs \p Body, which queues a command on \p Arrays and returns an se_error.
template <typename F>
void submit(Stream &On, const char *Operation, UsedArrays &Arrays, F Body,
            const Producer *Ordered = nullptr) {
  Replay *Recording = findRecording(On);
  prepareArrays(On, Recording, Arrays, Ordered);
  On.enqueue(Operation, Body);
  if (Recording)
    return;
  On.keep([&](KeptObjects &Kept) {
    for (const UsedArray &A : Arrays)
      if (!A.Own && A.IsManaged)
        Kept.keep(A.Source, A.Address, A.Bytes,
                  [&] { return A.retainMemory(); });
  });
}

/// Runs \p Body, which checks a command and submits it. If that raises in a
/// replay's body, none of the replay runs, even if the exception is caught.
template <typename F> void guardReplay(F Body) {
  try {
    Body();
  } catch (...) {
    if (Replay *Open = Replay::getOpen())
      Open->spoil();
    throw;
  }
}

void copy(Stream &On, nb::handle To, nb::handle From);
void fill(Stream &On, nb::handle To, nb::handle Value);

} // namespace streamexecutor::python

#endif // STREAMEXECUTOR_PYTHON_NATIVE_SUBMISSION_H
