//===- MemoryRange.h - Part of a buffer -----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_MEMORY_MEMORYRANGE_H
#define STREAMEXECUTOR_LIB_CORE_MEMORY_MEMORYRANGE_H

#include "Core/Base/Ref.h"
#include "streamexecutor-c/Memory.h"

namespace streamexecutor::detail {

class Buffer;

/// Part of a buffer, which it keeps alive. A range that was cut out of bounds
/// refers to a buffer that holds only the error.
///
/// It is laid out as se_memory is, so that a launch reads the caller's in
/// place.
struct [[gnu::may_alias]] MemoryRange {
  SE_Memory View = {nullptr, 0, 0};
  size_t ByteOffset = 0;
  Ref<Buffer> Base;

  static const MemoryRange &of(const se_memory &Given) {
    return reinterpret_cast<const MemoryRange &>(Given);
  }

  /// Stands for whatever lies at \p Address.
  static MemoryRange at(const void *Address, size_t Bytes) {
    return {{const_cast<void *>(Address), 0, Bytes}, SE_BY_ADDRESS, nullptr};
  }
  bool isByAddress() const { return !Base && ByteOffset == SE_BY_ADDRESS; }

  /// What the first byte's alignment is read from: its address or, if the
  /// memory is not flat, its offset.
  uintptr_t getStart() const;

  /// Hands the reference over to the user.
  se_memory take() {
    return {View, ByteOffset, reinterpret_cast<se_buffer *>(Base.take())};
  }

  /// Counts are in elements of \p Size bytes.
  MemoryRange slice(size_t Size, size_t Drop, size_t Take) const;
  MemoryRange drop(size_t Size, size_t Front, size_t Back) const;
};

static_assert(sizeof(MemoryRange) == sizeof(se_memory) &&
              offsetof(MemoryRange, Base) == offsetof(se_memory, buffer));

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_MEMORY_MEMORYRANGE_H
