//===- TensorRows.h - The rows that one tensor copy moves -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_TENSORROWS_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_TENSORROWS_H

#include "platforms/ptx-cpu/Instructions/TensorMap.h"
#include "streamexecutor/Error.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MathExtras.h"

namespace streamexecutor::ptxcpu {

/// What an instruction asks of a tensor.
struct TensorRequest {
  unsigned Rank = 1;
  SE_TensorMode Mode = SE_TENSOR_TILED;
  bool IsLoad = true;
  int32_t Coordinates[TensorMap::MaxRank] = {};
  /// For im2col, what is added to each pixel's W, H and D.
  uint16_t Offsets[TensorMap::MaxRank - 2] = {};
};

/// A copy as rows, which follow each other in shared memory. A row is a run
/// of elements in the innermost dimension, or else one pixel's group of
/// channels: an interleaved tensor's dimensions are W, H, D, the groups and N.
class TensorRows {
public:
  /// Fails if the map is not sound, or does not allow the request.
  static Expected<TensorRows> plan(const TensorMap &Map,
                                   const TensorRequest &Request);

  /// Calls `Visit(Index, Global)` for each row. `Global` is the address of the
  /// row's byte number Begin, or null if none of it lies in the tensor.
  void forEach(llvm::function_ref<void(uint32_t, char *)> Visit) const;

  /// How far into shared memory the copy may reach.
  uint32_t getSharedSpan() const {
    return llvm::alignTo(Count * Pitch, 16 << Map.Swizzle);
  }

  /// The most bytes that a row may have.
  static constexpr uint32_t MaxBytes = 256 * 8;

  TensorMap Map = {};
  uint32_t Count = 0;
  /// A row's size, which is a multiple of 16, and the room that it takes in
  /// shared memory.
  uint32_t Bytes = 0, Pitch = 0;
  /// The bytes of a row that are read or written in global memory.
  uint32_t Begin = 0, End = 0;

private:
  /// How a dimension that rows differ in is gone through. A coordinate that
  /// passes Last goes back to First, and moves the next dimension on.
  struct Axis {
    int64_t Start, First, Last, Step, Offset;
    uint64_t Extent, Stride;
  };

  Error planRow(const TensorRequest &Request);
  Error planPixels(const TensorRequest &Request);
  Error planAxes(const TensorRequest &Request);

  Axis Axes[TensorMap::MaxRank] = {};
  unsigned AxisCount = 0;
  /// The address of byte number Begin, where all other coordinates are zero.
  uint64_t Origin = 0;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_INSTRUCTIONS_TENSORROWS_H
