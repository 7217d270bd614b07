//===- ByteState.h - Whether a byte has been written ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_BYTESTATE_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_BYTESTATE_H

#include <cstdint>
#include <cstring>

namespace streamexecutor::ptxcpu {

enum class ByteState : uint8_t {
  Unwritten = 0,
  /// It holds a copy of a value that was never written.
  Moved,
  /// It holds a result that depends on such a value.
  Computed,
  Defined = 0xFF,
};

inline bool areDefined(const ByteState *States, uint64_t Count) {
  uint8_t All = 0xFF;
  for (uint64_t I = 0; I < Count; ++I)
    All &= static_cast<uint8_t>(States[I]);
  return ByteState(All) == ByteState::Defined;
}

inline void setStates(ByteState *States, uint64_t Count, ByteState New) {
  std::memset(States, static_cast<int>(New), Count);
}

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CHECKER_BYTESTATE_H
