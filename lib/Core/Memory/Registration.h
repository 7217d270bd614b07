//===- Registration.h - The user's own memory, pinned -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A callback may destroy a registration, but may not call the driver to unpin
/// its memory. Until another thread has done so the pin is *stale*: the user
/// may have freed the memory and been given other pages at its address, while
/// the driver would still copy the old ones.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORY_REGISTRATION_H
#define STREAMEXECUTOR_LIB_CORE_MEMORY_REGISTRATION_H

#include "Core/Memory/Buffer.h"

namespace streamexecutor::detail {

Expected<MemoryRange> registerRange(DeviceImpl &Device, void *Address,
                                    size_t Bytes);

/// Returns once no stale pin, of any device, overlaps this host memory.
void undoStalePins(uintptr_t Address, size_t Bytes);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_REGISTRATION_H
