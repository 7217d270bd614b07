//===- NativeWork.cpp - A library's work, as a command holds it -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Command/NativeWork.h"
#include "Support/Errors.h"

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

/// Has \p Ask give \p Function to the platform. Gives nothing if that was
/// refused as unsupported, and so the function has not run.
static std::optional<Error>
callThroughPlatform(NativeWork::FunctionTy &Function,
                    llvm::function_ref<Error(const SE_NativeCall &)> Ask) {
  std::optional<Error> Outcome;
  auto Run = [&](void *Native) {
    Outcome.emplace(callNative(Function, Native));
  };
  Error Failure = Ask({sizeof(SE_NativeCall),
                       [](void *Context, void *Native) {
                         (*static_cast<decltype(Run) *>(Context))(Native);
                       },
                       &Run});
  if (Outcome ? !*Outcome : !hasKind(Failure, ErrorKind::Unsupported))
    return Failure;
  consumeError(std::move(Failure));
  return Outcome;
}

Error NativeWork::capture(void *Stream, FunctionTy New) {
  PlatformDevice &Backend = getDevice().getBackend();
  void *Made = nullptr;
  std::optional<Error> Result =
      callThroughPlatform(New, [&](const SE_NativeCall &Call) {
        return Backend.captureNative(Stream, Call, getCapture()).moveInto(Made);
      });
  ++Revision;
  if (Made && !getCapture())
    Capture = Handle(Backend, SE_OBJECT_CAPTURE, Made);
  if (Result)
    return std::move(*Result);
  if (getCapture())
    return unsupported("the platform no longer captures this native call");
  keep(std::move(New));
  return Error::success();
}

Error NativeWork::queueOn(void *Stream) {
  PlatformDevice &Backend = getDevice().getBackend();
  if (getCapture())
    return Backend.launchCapture(Stream, getCapture());
  if (Error E = getDevice().getFault())
    return E;
  if (std::optional<Error> Result =
          callThroughPlatform(Function, [&](const SE_NativeCall &Call) {
            return Backend.runNative(Stream, Call);
          }))
    return std::move(*Result);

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
