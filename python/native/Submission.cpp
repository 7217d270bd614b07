//===- Submission.cpp - Queueing a command with its arrays ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Submission.h"

namespace streamexecutor::python {

void prepareArrays(Stream &On, Replay *Recording, UsedArrays &Arrays,
                   const Producer *Ordered) {
  Device &Dev = *On.getDevice();
  for (UsedArray &A : Arrays) {
    if (A.Own) {
      A.Memory = *A.Own;
      continue;
    }
    A.Memory = {{A.Address, 0, A.IsArgument ? SE_UNKNOWN_SIZE : A.Bytes},
                SE_BY_ADDRESS,
                nullptr};
    if (Recording) {
      if (const se_memory *Range = Recording->use(A, A.IsWritten, A.IsArgument))
        A.Memory = *Range;
    } else if (Dev.isOnHost()) {
      // That tells a checked device where the array ends.
      if (A.IsArgument && A.Bytes)
        A.Borrowed = borrowArray(Dev, A, A.Memory);
    } else if (A.From != Ordered && A.IsManaged && A.isOnGPU() &&
               On.followsLibraries()) {
      On.follow(*ObjectRef<Stream>(Dev.getCurrentStream(A.From)));
      Ordered = A.From;
    }
  }
}

UsedArray &addSide(UsedArrays &Arrays, const Device &Dev, nb::handle Object,
                   const char *Role, bool IsWritten) {
  UsedArray &A = Arrays.add();
  static_cast<Array &>(A) = Array::import(Object, Role);
  A.IsWritten = IsWritten;
  if (A.isOnGPU() && !Dev.reaches(A))
    Dev.refuseUnreached(A, Role);
  if (!A.IsContiguous)
    refuse(Role + std::string(" is not contiguous in row-major order"));
  if (IsWritten && A.IsReadOnly)
    refuse(Role + std::string(" is read-only"));
  return A;
}

static bool haveSameValues(ElementType A, ElementType B) {
  return A.isRaw() || B.isRaw() ||
         (A.Bytes == B.Bytes &&
          (A.Code == B.Code || (A.isInteger() && B.isInteger())));
}

void copy(Stream &On, nb::handle To, nb::handle From) {
  guardReplay([&] {
    const se_site Site = findSite("Stream.copy");
    UsedArrays Arrays(2);
    const Device &Dev = *On.getDevice();
    const UsedArray &Destination =
        addSide(Arrays, Dev, To, "the destination", true);
    const UsedArray &Source = addSide(Arrays, Dev, From, "the source", false);
    if (!haveSameValues(Source.Type, Destination.Type))
      refuse("the source holds " + Source.Type.getName() +
             ", but the destination holds " + Destination.Type.getName());
    if (Source.Bytes != Destination.Bytes)
      refuse("the source has " + std::to_string(Source.Bytes) +
             " bytes, but the destination has " +
             std::to_string(Destination.Bytes));
    const se_copy Copy = {sizeof(Copy),
                          SE_COPY_FIND_DIRECTION,
                          {&Source.Memory, nullptr, 0},
                          {&Destination.Memory, nullptr, 0},
                          1,
                          nullptr};
    submit(On, Site.operation, Arrays,
           [&] { return se_stream_copy(On.get(), &Copy, &Site); });
  });
}

void fill(Stream &On, nb::handle To, nb::handle Value) {
  guardReplay([&] {
    const se_site Site = findSite("Stream.fill");
    UsedArrays Arrays(1);
    const Device &Dev = *On.getDevice();
    const UsedArray &A = addSide(Arrays, Dev, To, "the array", true);
    if (!Dev.reaches(A))
      Dev.refuseUnreached(A, "the array");
    if (!A.Type.isInteger() && !A.Type.isFloat())
      refuse("to fill an array of " + A.Type.getName() +
             ", view it as integers");
    const uint64_t Pattern = A.Type.read(Value, "the value");
    submit(On, Site.operation, Arrays, [&] {
      return se_stream_fill(On.get(), &A.Memory, &Pattern, A.Type.Bytes, &Site);
    });
  });
}

} // namespace streamexecutor::python
