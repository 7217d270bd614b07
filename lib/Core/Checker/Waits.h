//===- Waits.h - Tells the checker what orders work -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Only waits that the program asks for, or that the runtime guarantees, are
/// told. The collector's and the memory cache's depend on timing, and so would
/// findings.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_WAITS_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_WAITS_H

#include "Core/Checker/Order.h"
#include "Core/Command/BufferUse.h"
#include "streamexecutor-c/Check.h"

namespace streamexecutor::detail {

/// What the calling thread's waits are for.
inline thread_local se_wait_purpose WaitPurpose = SE_WAIT_OF_PROGRAM;

/// Spans a wait of the host's. It is told what the wait covers before that
/// begins, since other threads may queue more meanwhile. If the checker is off,
/// it does nothing.
class HostWait {
public:
  /// All the work of a stream.
  void cover(Timeline &On) {
    if (isChecking())
      addStream(On);
  }
  /// The work up to an event's record.
  void cover(const Moment &Recorded) {
    if (isChecking())
      addMoment(Recorded);
  }
  /// Each stream's work up to its latest use of a buffer.
  void cover(const Buffer &Memory) {
    if (isChecking())
      addBuffer(Memory);
  }
  /// The same, for each buffer that a command uses.
  void cover(llvm::ArrayRef<BufferUse> Uses) {
    for (const BufferUse &Use : Uses)
      if (Use.Base)
        cover(*Use.Base);
  }
  /// All the work of a device.
  void cover(DeviceImpl &Device) {
    if (isChecking())
      addDevice(Device);
  }

  /// Follows a wait that did not time out. Gives the findings that are due in
  /// place of \p Result, if that is success or the device's loss.
  Error finish(Error Result) {
    return isChecking() ? report(std::move(Result)) : std::move(Result);
  }

  /// Follows a wait that can report nothing. The next one that can, does.
  void finishSilently() {
    if (isChecking())
      pass(/*Reports=*/false);
  }

  /// Has what is covered precede all that is queued from now on.
  void settle();

private:
  void addStream(Timeline &On);
  void addMoment(const Moment &Recorded);
  void addBuffer(const Buffer &Memory);
  void addDevice(DeviceImpl &Device);

  void mark(HostMarks::Stage Stage) const;
  /// Gives the text of the findings.
  std::string pass(bool Reports);
  Error report(Error Result);

  llvm::SmallVector<Moment, 1> Covered;
  /// If this is set, all its device's work up to DeviceStep gets as far as the
  /// rest, or as DeviceStage.
  HostMarks *DeviceMarks = nullptr;
  Step DeviceStep = 0;
  HostMarks::Stage DeviceStage = HostMarks::Waited;
};

/// \name Only while the checker is on
/// @{

/// Sets \p Recorded to the end of a stream's work.
void noteRecord(Timeline &On, Moment &Recorded);
/// The stream's later work follows \p Recorded.
void noteFollows(Timeline &On, const Moment &Recorded);
/// It follows the work that is queued on \p Memory.
void noteFollows(Timeline &On, const Buffer &Memory);

/// Another library has the native handle of a stream, an event, a buffer or
/// the device, and may wait for it or write memory unseen.
void noteExposed(Timeline &On);
void noteExposed(const Moment &Recorded);
void noteExposed(const Buffer &Memory);
void noteExposed(DeviceImpl &Device);

/// The runtime orders later uses of scratch memory after the earlier ones, so
/// those cannot race. That gives the program no order.
void noteHandedOver(const Buffer &Scratch);

/// @}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_WAITS_H
