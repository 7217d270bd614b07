//===- NativeCalls.cpp - Queueing a library's work ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "NativeCalls.h"
#include "Submission.h"

namespace streamexecutor::python {

static thread_local unsigned NativeCallDepth = 0;

bool isInNativeCall() { return NativeCallDepth; }

/// The thread that queues the work, or its replay, calls this. So only a graph
/// has to keep \p Function alive.
static se_error *runNative(void *Function, void *NativeStream) {
  se_error *Failure = nullptr;
  withGIL([&] {
    PyObject *Given =
        NativeStream ? PyLong_FromVoidPtr(NativeStream) : Py_NewRef(Py_None);
    ++NativeCallDepth;
    PyObject *Result =
        Given ? PyObject_CallOneArg(static_cast<PyObject *>(Function), Given)
              : nullptr;
    --NativeCallDepth;
    if (!Result)
      Failure = carryException();
    Py_XDECREF(Result);
    Py_XDECREF(Given);
  });
  return Failure;
}

/// An array can be iterated over too, but is not meant as a list of its rows.
static nb::tuple readUses(nb::handle Given, const char *Name) {
  if (!PyTuple_Check(Given.ptr()) && !PyList_Check(Given.ptr()))
    refuse(Name + (" is of type " + describeTypeOf(Given)) +
           ", and must be a list or a tuple of arrays");
  return nb::tuple(Given);
}

void queueNative(Stream &On, nb::handle Function, nb::handle Reads,
                 nb::handle Writes, nb::handle Version) {
  guardReplay([&] {
    const se_site Site = findSite("Stream.native");
    checkCallable(Function, "the function");
    const nb::tuple Read = readUses(Reads, "reads"),
                    Written = readUses(Writes, "writes");
    UsedArrays Arrays(Read.size() + Written.size());
    for (const nb::handle Each : Read)
      addSide(Arrays, *On.getDevice(), Each, "an entry of reads", false);
    for (const nb::handle Each : Written)
      addSide(Arrays, *On.getDevice(), Each, "an entry of writes", true);
    std::vector<se_memory_use> Uses;
    Uses.reserve(Arrays.size());
    for (const UsedArray &A : Arrays)
      Uses.push_back({&A.Memory, A.IsWritten});
    const se_native_call Call = {
        sizeof(Call),
        Uses.data(),
        Uses.size(),
        runNative,
        nullptr,
        Function.ptr(),
        ElementType{dlpack::UInt, 8}.read(Version, "the version")};

    if (Replay *Recording = findRecording(On))
      Recording->keepCallback(Function);
    submit(On, Site.operation, Arrays,
           [&] { return se_stream_native(On.get(), &Call, &Site); });
  });
}

} // namespace streamexecutor::python
