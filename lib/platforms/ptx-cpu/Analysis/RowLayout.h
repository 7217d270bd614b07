//===- RowLayout.h - Where a warp's registers lie ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The interpreter keeps registers in memory. A register's *row* is its value
/// in each of a warp's lanes, one after another, or 32 bits for a predicate.
/// Compilers use thousands of registers, so those of one width that are never
/// needed at once share a row, which keeps a warp's rows in the processor's
/// cache. That holds however the lanes part, as each touches only its own
/// column.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_ROWLAYOUT_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_ROWLAYOUT_H

#include "platforms/ptx-cpu/Analysis/Liveness.h"

namespace streamexecutor::ptxcpu {

class RowLayout {
public:
  RowLayout(const Program &P, const Liveness &Live);

  static unsigned getRowBytes(unsigned Bits) { return Bits * WarpSize / 8; }

  uint32_t getOffset(unsigned Register) const { return Offsets[Register]; }
  /// Where results that nobody wants may go. It is as long as any row.
  static uint32_t getSinkOffset() { return 0; }
  /// Where accesses note their last addresses, to guess their next. Several may
  /// share a place, and what it holds at first is arbitrary.
  static uint32_t getHistoryOffset(uint32_t Origin) {
    return getRowBytes(128) + Origin % HistoryCount * HistoryBytes;
  }
  static constexpr uint32_t HistoryCount = 256, HistoryBytes = 32;
  /// Of all rows. It is a multiple of 64.
  uint32_t getBytes() const { return Bytes; }

private:
  std::vector<uint32_t> Offsets;
  uint32_t Bytes;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_ANALYSIS_ROWLAYOUT_H
