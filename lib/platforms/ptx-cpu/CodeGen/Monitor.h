//===- Monitor.h - What instructions tell the checker -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_MONITOR_H
#define STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_MONITOR_H

#include "platforms/ptx-cpu/CodeGen/State.h"

namespace streamexecutor::ptxcpu {

/// What `%locate` finds out about an operand in brackets. Generated code writes
/// this by offset.
struct LocatedAccess {
  /// The host's address for each lane.
  alignas(64) uint64_t Addresses[WarpSize];
  /// Over the active lanes: the least and the greatest address, and all the
  /// bits that any has.
  uint64_t Least, Most, Bits;
  /// The lanes whose bytes come right after those of the lane before, and the
  /// lanes whose bytes are the same as those. Inactive lanes count too.
  uint32_t Follows, Repeats;
};

/// The host's addresses at which an aligned access needs no other check: they
/// are in bounds, have been written, and cannot be raced for. Generated code
/// reads this by offset.
struct AccessWindow {
  uint64_t Begin = 0, End = 0;
};

struct Watch;

/// The checker, as steps see it.
class Monitor {
public:
  /// Runs an instruction that is watched, as a StepCode does. It also returns
  /// false, having set WarpState::Position, if a register is then undefined.
  virtual bool run(WarpState &W, const Watch &X) = 0;

  /// Does the work of WarpState::check().
  virtual bool admit(const WarpState &W, unsigned Lane,
                     const AccessRequest &Wanted) = 0;

  /// \name What a native calls before each access that has been admitted
  /// If the block has failed after one, global memory must not be written.
  /// @{
  virtual void noteRead(const WarpState &W, unsigned Lane, const char *At,
                        uint64_t Bytes) = 0;
  /// \p Value is what is written, or null if that is not at hand.
  virtual void noteWrite(const WarpState &W, unsigned Lane, char *At,
                         uint64_t Bytes, const char *Value) = 0;
  /// A copy, or a reduction into \p To. With no \p From, it writes constants.
  virtual void noteCopy(const WarpState &W, unsigned Lane, char *To,
                        const char *From, uint64_t Bytes) = 0;
  /// @}

  /// The lane's next copies are complete when this mbarrier's phase is.
  virtual void noteDelivery(const WarpState &W, unsigned Lane,
                            const char *Barrier) = 0;
  virtual void noteEndOfPhase(const char *Barrier) = 0;

protected:
  ~Monitor() = default;
};

} // namespace streamexecutor::ptxcpu

#endif // STREAMEXECUTOR_LIB_PLATFORMS_PTX_CPU_CODEGEN_MONITOR_H
