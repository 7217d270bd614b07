//===- UserCode.h - Running the user's code for a device --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_USERCODE_H
#define STREAMEXECUTOR_LIB_CORE_BASE_USERCODE_H

#include "Core/Base/Caller.h"
#include "Core/Base/DeviceImpl.h"
#include "llvm/Support/SaveAndRestore.h"

#include <exception>

namespace streamexecutor::detail {

/// Runs \p Code, which is called \p What in an error. No caller is there to
/// catch an exception from it, and later work may need its results, so one
/// loses the device.
template <typename F>
void runUserCode([[maybe_unused]] DeviceImpl &Device,
                 [[maybe_unused]] const Twine &What, F &&Code) noexcept {
  assertNoLockIsHeld();
#ifdef __cpp_exceptions
  try {
    Code();
  } catch (const std::exception &Thrown) {
    Device.lose(What + " threw an exception: " + Thrown.what());
  } catch (...) {
    Device.lose(What + " threw an exception");
  }
#else
  Code();
#endif
}

/// The same, for code that may not call a driver. What it drops goes to
/// \p Dropped.
template <typename F>
void runWithoutDriver(DeviceImpl &Device, DropList &Dropped, const Twine &What,
                      F &&Code) noexcept {
  const llvm::SaveAndRestore<DropList *> Scope(ThisThread.Dropped, &Dropped);
  runUserCode(Device, What, Code);
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_USERCODE_H
