//===- KnownRange.cpp - What the driver knows of an address ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/KnownRange.h"
#include <iterator>

namespace streamexecutor::cuda {

Expected<KnownRange> findRange(const void *Address) {
  KnownRange Range;
  unsigned Type = 0, IsManaged = 0;
  CUpointer_attribute Questions[] = {
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_CONTEXT,
      CU_POINTER_ATTRIBUTE_BUFFER_ID};
  void *Answers[] = {&Type,          &IsManaged,     &Range.Begin, &Range.Bytes,
                     &Range.Ordinal, &Range.Context, &Range.Id};
  if (Error E = Driver.cuPointerGetAttributes(
          std::size(Questions), Questions, Answers, toDevicePointer(Address)))
    return E;
  if (!Type)
    return KnownRange();
  if (Type != CU_MEMORYTYPE_DEVICE || IsManaged)
    Range.Ordinal = -1;
  Range.IsManaged = IsManaged;
  return Range;
}

Error checkClaim(const KnownRange &Range, const void *Address, size_t Bytes,
                 int Ordinal) {
  if (Range.Ordinal >= 0 && Range.Ordinal != Ordinal)
    return formatError(ErrorKind::DeviceMismatch,
                       "{0} is memory of device {1}, not of device {2}",
                       Address, Range.Ordinal, Ordinal);
  if (Bytes > Range.getBytesFrom(Address))
    return invalidArgument("{0} bytes are claimed at {1}, but its allocation "
                           "ends after {2}",
                           Bytes, Address, Range.getBytesFrom(Address));
  return Error::success();
}

} // namespace streamexecutor::cuda
