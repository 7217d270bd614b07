//===- NativeWork.h - A library's work, as a command holds it ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_COMMAND_NATIVEWORK_H
#define STREAMEXECUTOR_LIB_CORE_COMMAND_NATIVEWORK_H

#include "Core/Base/Caller.h"
#include "Core/Lifetime/Resource.h"
#include "llvm/ADT/FunctionExtras.h"

namespace streamexecutor::detail {

/// Either the user's function, to be called where the work is due, or what the
/// platform captured of it. Only one thread uses it at a time.
class NativeWork final : public Resource {
public:
  using FunctionTy = llvm::unique_function<Error(void *NativeStream)>;

  explicit NativeWork(Ref<DeviceImpl> Device) : Resource(std::move(Device)) {}

  /// Keeps \p New for queueOn() to call.
  void keep(FunctionTy New) { Function = std::move(New); }

  /// Replaces the work by a capture of \p New, which is meant for \p Stream. If
  /// the platform cannot capture, it keeps the function.
  Error capture(void *Stream, FunctionTy New);

  Error queueOn(void *Stream);

  /// Null unless the work is captured.
  void *getCapture() const { return Capture.get(); }
  /// Counts the captures, which all have one handle.
  uint64_t getRevision() const { return Revision; }

  /// The user's word for what was captured, or zero.
  uint64_t Version = 0;

private:
  FunctionTy Function;
  Handle Capture;
  uint64_t Revision = 0;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_COMMAND_NATIVEWORK_H
