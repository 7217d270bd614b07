//===- MemoryUse.h - The memory that a native call touches ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_MEMORYUSE_H
#define STREAMEXECUTOR_MEMORYUSE_H

#include "streamexecutor/DeviceMemory.h"

namespace streamexecutor {

/// What reads() and writes() give. It keeps its buffer alive.
struct MemoryUse {
  detail::OwnedMemory Range;
  bool IsWritten;
};

/// These take a buffer, a slice, a DevicePointer or pinned host memory.
template <typename T> MemoryUse reads(const detail::TypedRange<T> &Memory) {
  return {detail::getRange(Memory), false};
}

/// What is written may be read too.
template <typename T> MemoryUse writes(const detail::TypedRange<T> &Memory) {
  static_assert(!std::is_const_v<T>, "const memory cannot be written");
  return {detail::getRange(Memory), true};
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_MEMORYUSE_H
