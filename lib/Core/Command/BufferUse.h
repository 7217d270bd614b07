//===- BufferUse.h - The bytes that a command touches -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_COMMAND_BUFFERUSE_H
#define STREAMEXECUTOR_LIB_CORE_COMMAND_BUFFERUSE_H

#include "Core/Memory/Buffer.h"
#include "streamexecutor-c/Bindings.h"

namespace streamexecutor::detail {

struct BufferUse {
  /// A command that writes may read too.
  enum ModeTy : uint8_t { Read, Write };

  /// Null for ordinary host memory and for a foreign address, which the runtime
  /// does not track.
  Buffer *Base;
  /// From the start of the buffer or, for ordinary memory, an address.
  size_t Offset;
  size_t Bytes;
  ModeTy Mode;
  /// Set for a kernel's bare address, which stands for its whole buffer.
  bool IsBare;
  /// Where the bytes lie, if the memory is flat. Buffers that were borrowed may
  /// overlap others.
  uintptr_t Address;

  static BufferUse of(const MemoryRange &Range, ModeTy Mode) {
    if (!Range.Base)
      return ofOrdinary(Range.View, Mode);
    return {Range.Base.get(),
            Range.ByteOffset,
            Range.View.Bytes,
            Mode,
            false,
            reinterpret_cast<uintptr_t>(Range.View.Handle)};
  }

  static BufferUse ofOrdinary(const SE_Memory &Host, ModeTy Mode) {
    const auto Address = reinterpret_cast<uintptr_t>(Host.Handle);
    return {nullptr, Address, Host.Bytes, Mode, false, Address};
  }

  /// A kernel is taken to write whatever is not const.
  static BufferUse ofArgument(const MemoryRange &Range, se_argument_type Type) {
    return of(Range, Type.is_read_only ? Read : Write);
  }

  BufferUse getPart(size_t From, size_t Length) const {
    assert(From <= Bytes && Length <= Bytes - From && "the part sticks out");
    return {Base, Offset + From, Length, Mode, false, Address + From};
  }

  bool isFlat() const { return !Base || Base->isFlat(); }

  bool operator==(const BufferUse &Other) const {
    return Base == Other.Base && Offset == Other.Offset &&
           Bytes == Other.Bytes && Mode == Other.Mode;
  }
};

/// The range that a launch's global memory argument stands for.
inline const MemoryRange &getArgumentRange(const SE_Arguments &Arguments,
                                           size_t Index) {
  assert(Arguments.Types[Index] == SE_ARGUMENT_GLOBAL_MEMORY);
  return *static_cast<const MemoryRange *>(Arguments.Addresses[Index]);
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_COMMAND_BUFFERUSE_H
