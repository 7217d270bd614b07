//===- Ranges.h - The memory that work is given ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CAPI_RANGES_H
#define STREAMEXECUTOR_LIB_CAPI_RANGES_H

#include "Core/Memory/AddressMap.h"
#include "Core/Queue/Queue.h"

namespace streamexecutor::detail {

/// The range that \p Given stands for, where device memory is needed. It is a
/// buffer's, which is still to be checked, or else foreign.
inline Expected<MemoryRange> resolveOnDevice(const MemoryRange &Given,
                                             const DeviceImpl &Device,
                                             const Twine &What) {
  if (!Given.isByAddress())
    return Given;
  Expected<MemoryRange> Found = AddressMap::resolve(Given, Device, What);
  if (Found && !Found->Base && Given.View.Handle &&
      !Device.has(SE_CAPABILITY_FLAT_ADDRESSES))
    return unsupported(
        "{0} is a foreign address, but {1} has no flat addresses", What.str(),
        Device.describe());
  return Found;
}

/// The range that \p Given stands for, which is foreign or else usable memory
/// of \p Device itself.
inline Expected<MemoryRange> resolveOwned(const MemoryRange &Given,
                                          const DeviceImpl &Device,
                                          const Twine &What) {
  Expected<MemoryRange> Found = resolveOnDevice(Given, Device, What);
  if (Found && !Found->isByAddress())
    if (Error E = checkRange(*Found, &Device, What))
      return E;
  return Found;
}

/// Replaces \p Range by what it stands for, which is foreign or else memory
/// that work on \p Target may use.
inline Error resolveUsable(MemoryRange &Range, const Queue &Target,
                           const Twine &What) {
  if (Error E =
          resolveOnDevice(Range, Target.getDevice(), What).moveInto(Range))
    return E;
  return Range.isByAddress() ? Error::success()
                             : Target.checkMemory(Range, What);
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CAPI_RANGES_H
