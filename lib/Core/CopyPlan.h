//===- CopyPlan.h - Checking a copy ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_COPYPLAN_H
#define STREAMEXECUTOR_LIB_CORE_COPYPLAN_H

#include "Core/Buffer.h"
#include "streamexecutor/detail/CopyRequest.h"

namespace streamexecutor::detail {

/// A copy whose sizes have been checked, in any direction, on a stream or not.
class CopyPlan {
public:
  /// \p CheckSide says whether tracked memory may be used, given its role.
  static Expected<CopyPlan> create(
      const CopyRequest &Request,
      llvm::function_ref<Error(const MemoryRange &, const Twine &)> CheckSide);

  /// A contiguous copy between \p Device and ordinary host memory, which the
  /// caller has checked and keeps alive.
  CopyPlan(SE_CopyDirection Direction, SE_Memory Source, SE_Memory Destination,
           const DeviceImpl &Device);

  bool isEmpty() const { return Copy.Source.Bytes == 0; }
  const SE_Copy &getCopy() const { return Copy; }
  llvm::ArrayRef<Resource *> getResources() const { return Resources; }

  /// Calls \p Submit on the whole copy or, if the device cannot stride, on each
  /// of its rows.
  Error forEachPiece(const DeviceImpl &Device,
                     llvm::function_ref<Error(const SE_Copy &)> Submit) const;

  /// A contiguous part of the copy, at these offsets into its two sides.
  SE_Copy getPiece(size_t SourceOffset, size_t DestinationOffset,
                   size_t Bytes) const;

private:
  CopyPlan() = default;
  Error checkDisjoint(const MemoryRange &Source,
                      const MemoryRange &Destination) const;

  SE_Copy Copy;
  bool IsSourceFlat;
  bool IsDestinationFlat;
  llvm::SmallVector<Resource *, 2> Resources;
};

inline SE_Copy makeLinearCopy(SE_CopyDirection Direction, SE_Memory Source,
                              SE_Memory Destination) {
  return {sizeof(SE_Copy),      Direction, Source, Destination,
          {Source.Bytes, 1, 1}, {0, 0},    {0, 0}};
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_COPYPLAN_H
