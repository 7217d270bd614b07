//===- Conditions.cpp - Loops and branches --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conditions.h"
#include "Submission.h"

namespace streamexecutor::python {

namespace {
struct Condition {
  void record() {
    UsedArrays Arrays(1);
    const Device &Dev = *On.getDevice();
    const UsedArray &A = addSide(Arrays, Dev, Flag, "the flag", false);
    if (!Dev.reaches(A))
      Dev.refuseUnreached(A, "the flag");
    if (!A.Type.isInteger() || A.Type.Bytes != 4)
      refuse("the flag holds " + A.Type.getName() + ", and must be one int32");
    try {
      submit(On, Site.operation, Arrays,
             [&] { return Queue(On.get(), &A.Memory, runBody, this, &Site); });
    } catch (const nb::python_error &) {
      // What the body raised is the cause of whatever else has failed.
      if (!Raised)
        throw;
    }
    if (Raised)
      throw std::move(*Raised);
  }

  /// The body needs no handle: this thread's work on the stream is recorded.
  static void runBody(void *Context, se_stream *) {
    withGIL([&Self = *static_cast<Condition *>(Context)] {
      if (PyObject *Result =
              PyObject_CallOneArg(Self.Body.ptr(), nb::find(Self.On).ptr()))
        Py_DECREF(Result);
      else
        Self.Raised.emplace();
    });
  }

  Stream &On;
  decltype(se_stream_while) *const Queue;
  const se_site Site;
  const nb::handle Flag, Body;
  std::optional<nb::python_error> Raised = {};
};
} // namespace

static void queueCondition(Condition C) {
  guardReplay([&] {
    checkCallable(C.Body, "the body");
    if (findRecording(C.On))
      return C.record();
    if (Replay::getOpen())
      refuse("in a body, a loop or a branch must be on that body's stream");

    // Outside a replay it is one of its own, which runs whole or not at all.
    const ObjectRef<Graph> Own =
        makeObject<Graph>(SE_SCHEDULE_IN_ORDER, nullptr);
    const ObjectRef<Replay> Whole = makeObject<Replay>(C.On, *Own);
    Whole->enter();
    try {
      C.record();
    } catch (...) {
      Whole->exit(/*HasRaised=*/true);
      throw;
    }
    Whole->exit(/*HasRaised=*/false);
  });
}

void queueLoop(Stream &On, nb::handle Flag, nb::handle Body) {
  queueCondition({On, se_stream_while, findSite("Stream.while_"), Flag, Body});
}

void queueBranch(Stream &On, nb::handle Flag, nb::handle Body) {
  queueCondition({On, se_stream_if, findSite("Stream.if_"), Flag, Body});
}

} // namespace streamexecutor::python
