//===- CopyPlan.h - Checking a copy -----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_COMMAND_COPYPLAN_H
#define STREAMEXECUTOR_LIB_CORE_COMMAND_COPYPLAN_H

#include "Core/Command/Command.h"

namespace streamexecutor::detail {

/// A copy as the user asked for it. A side is by address if it is ordinary host
/// memory, or foreign.
struct CopyRequest {
  SE_CopyDirection Direction;
  MemoryRange Source, Destination;
  size_t ElementSize;
  /// Null for everything, if both sizes are known.
  const se_copy_shape *Shape;
};

/// A copy whose sizes have been checked, in any direction, on a stream or not.
class CopyPlan {
public:
  /// The caller has checked that the request's buffers are usable.
  static Expected<CopyPlan> create(const CopyRequest &Request);

  /// Calls `Check(Range, Role)` on each side that is a buffer, and then
  /// create().
  template <typename F>
  static Expected<CopyPlan> check(const CopyRequest &Request, F Check) {
    if (!Request.Source.isByAddress())
      if (Error E = Check(Request.Source, "the source"))
        return E;
    if (!Request.Destination.isByAddress())
      if (Error E = Check(Request.Destination, "the destination"))
        return E;
    return create(Request);
  }

  CopyPlan(const SE_Copy &Copy, BufferUse Source, BufferUse Destination)
      : Copy(Copy), Uses{Source, Destination} {}
  explicit CopyPlan(const Command &C) : CopyPlan(C.Copy, C.Uses[0], C.Uses[1]) {
    assert(C.Tag == Command::Kind::Copy);
  }

  bool isEmpty() const { return Copy.Source.Bytes == 0; }
  const SE_Copy &getCopy() const { return Copy; }
  const BufferUse &getSource() const { return Uses[0]; }
  const BufferUse &getDestination() const { return Uses[1]; }

  /// The result points into this.
  Command getCommand(const Operation &Op) const { return {Op, Copy, Uses}; }

  /// Calls \p Submit on the whole copy or, if the device cannot stride, on each
  /// of its rows.
  Error forEachPiece(const DeviceImpl &Device,
                     llvm::function_ref<Error(const CopyPlan &)> Submit) const;

  /// A contiguous part of the copy, at these offsets into its two sides.
  CopyPlan getPiece(size_t SourceOffset, size_t DestinationOffset,
                    size_t Bytes) const;

private:
  Error checkDisjoint() const;

  SE_Copy Copy;
  BufferUse Uses[2];
};

inline SE_Copy makeLinearCopy(SE_CopyDirection Direction, SE_Memory Source,
                              SE_Memory Destination) {
  return {sizeof(SE_Copy),      Direction, Source, Destination,
          {Source.Bytes, 1, 1}, {0, 0},    {0, 0}};
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_COMMAND_COPYPLAN_H
