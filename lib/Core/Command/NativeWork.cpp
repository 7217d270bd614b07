//===- NativeWork.cpp - A library's work, as a command holds it -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Command/NativeWork.h"

#include <exception>
#include <optional>

namespace streamexecutor::detail {

/// An exception becomes an error, since a plugin's frames may lie above.
static Error callNative(NativeWork::FunctionTy &Function, void *Stream) {
  assertNoLockIsHeld();
#ifdef __cpp_exceptions
  try {
    return Function(Stream);
  } catch (const std::exception &Thrown) {
    return make_error(Twine("the call threw an exception: ") + Thrown.what());
  } catch (...) {
    return make_error("the call threw an exception");
  }
#else
  return Function(Stream);
#endif
}

Error NativeWork::capture(void *Stream, FunctionTy New) {
  std::optional<Error> Outcome;
  auto Run = [&](void *Native) { Outcome.emplace(callNative(New, Native)); };
  const SE_NativeCall Call = {sizeof(Call),
                              [](void *Context, void *Native) {
                                (*static_cast<decltype(Run) *>(Context))(
                                    Native);
                              },
                              &Run};
  PlatformDevice &Backend = getDevice().getBackend();
  void *Made = nullptr;
  Error Failure =
      Backend.captureNative(Stream, Call, getCapture()).moveInto(Made);
  ++Revision;
  if (Made && !getCapture())
    Capture = Handle(Backend, SE_OBJECT_CAPTURE, Made);

  if (Outcome && *Outcome) {
    consumeError(std::move(Failure));
    return std::move(*Outcome);
  }
  if (Outcome || !hasKind(Failure, ErrorKind::Unsupported) || getCapture())
    return Failure;
  consumeError(std::move(Failure));
  keep(std::move(New));
  return Error::success();
}

Error NativeWork::queueOn(void *Stream) {
  PlatformDevice &Backend = getDevice().getBackend();
  if (getCapture())
    return Backend.launchCapture(Stream, getCapture());
  void *Native = nullptr;
  Error E = Backend.lend(SE_OBJECT_STREAM, Stream).moveInto(Native);
  if (hasKind(E, ErrorKind::Unsupported)) {
    // With no stream to queue on, the function can only do its work at once.
    consumeError(std::move(E));
    E = Backend.synchronize(Stream);
  }
  if (!E)
    E = getDevice().getFault();
  return E ? std::move(E) : callNative(Function, Native);
}

} // namespace streamexecutor::detail
