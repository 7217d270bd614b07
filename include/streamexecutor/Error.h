//===- Error.h - Errors as values -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_ERROR_H
#define STREAMEXECUTOR_ERROR_H

#include "streamexecutor/PlatformTypes.h"
#include "streamexecutor/SourceLocation.h"
#include "llvm/Support/Error.h"

#include "llvm/Support/raw_ostream.h"
#include <cstdlib>
#include <string>
#include <utility>

namespace streamexecutor {

using llvm::consumeError;
using llvm::Error;
using llvm::Expected;
using llvm::Twine;

enum class ErrorKind : SE_ErrorKind {
  /// A failure of the driver that fits no other kind.
  Unknown = SE_ERROR_UNKNOWN,
  InvalidArgument = SE_ERROR_INVALID_ARGUMENT,
  Unsupported = SE_ERROR_UNSUPPORTED,
  OutOfMemory = SE_ERROR_OUT_OF_MEMORY,
  CompileFailure = SE_ERROR_COMPILE_FAILURE,
  DeviceMismatch = SE_ERROR_DEVICE_MISMATCH,
  DeviceLost = SE_ERROR_DEVICE_LOST,
  DriverUnavailable = SE_ERROR_DRIVER_UNAVAILABLE,
  /// A finding of the checker, which SE_CHECK=1 turns on.
  Hazard = SE_ERROR_HAZARD,
};

/// The kind in words, such as "invalid argument".
inline llvm::StringRef getErrorKindName(ErrorKind Kind) {
  switch (Kind) {
  case ErrorKind::Unknown:
    break;
  case ErrorKind::InvalidArgument:
    return "invalid argument";
  case ErrorKind::Unsupported:
    return "unsupported";
  case ErrorKind::OutOfMemory:
    return "out of memory";
  case ErrorKind::CompileFailure:
    return "compile failure";
  case ErrorKind::DeviceMismatch:
    return "device mismatch";
  case ErrorKind::DeviceLost:
    return "device lost";
  case ErrorKind::DriverUnavailable:
    return "driver unavailable";
  case ErrorKind::Hazard:
    return "hazard";
  }
  return "unknown error";
}

/// All that is known of a failure. Fields that do not apply are empty.
struct ErrorDetails {
  ErrorKind Kind = ErrorKind::Unknown;
  /// What went wrong, with the offending numbers or the compiler's log.
  std::string Cause;
  /// The function that the user called.
  std::string Operation;
  std::string KernelName;
  SourceLocation Location;

  /// All of the above as one message.
  std::string getMessage() const {
    std::string Message;
    if (Location.File)
      Message.append(Location.File)
          .append(":" + std::to_string(Location.Line) + ": ");
    if (!Operation.empty())
      Message += Operation +
                 (KernelName.empty() ? "" : " of '" + KernelName + "'") + ": ";
    if (Kind != ErrorKind::Unknown)
      Message += getErrorKindName(Kind).str() + ": ";
    return Message + Cause;
  }
};

/// The payload of every Error that this library returns.
class StreamExecutorError : public llvm::ErrorInfo<StreamExecutorError> {
public:
  /// The runtime exports this name, so every program that links it does too,
  /// and then knows the errors that its extensions return.
  [[gnu::visibility("default")]] static inline char
      ID __asm__("se_error_class");

  explicit StreamExecutorError(ErrorDetails Details)
      : Details(std::move(Details)) {}

  const ErrorDetails &getDetails() const { return Details; }
  ErrorKind getKind() const { return Details.Kind; }

  void log(llvm::raw_ostream &OS) const override { OS << Details.getMessage(); }
  std::error_code convertToErrorCode() const override {
    switch (Details.Kind) {
    case ErrorKind::InvalidArgument:
    case ErrorKind::CompileFailure:
    case ErrorKind::DeviceMismatch:
      return std::make_error_code(std::errc::invalid_argument);
    case ErrorKind::Unsupported:
      return std::make_error_code(std::errc::not_supported);
    case ErrorKind::OutOfMemory:
      return std::make_error_code(std::errc::not_enough_memory);
    case ErrorKind::DeviceLost:
    case ErrorKind::DriverUnavailable:
      return std::make_error_code(std::errc::no_such_device);
    case ErrorKind::Unknown:
    case ErrorKind::Hazard:
      break;
    }
    return std::make_error_code(std::errc::io_error);
  }

private:
  ErrorDetails Details;
};

namespace detail {
/// Its virtual functions are always those of the library that made it, even
/// where another library, with another LLVM, exports those of its base.
class [[gnu::visibility("hidden")]] OwnError final
    : public StreamExecutorError {
public:
  using StreamExecutorError::StreamExecutorError;
};
} // namespace detail

inline Error make_error(ErrorDetails Details) {
  return llvm::make_error<detail::OwnError>(std::move(Details));
}
inline Error make_error(ErrorKind Kind, const Twine &Message) {
  return make_error({Kind, Message.str(), "", "", {}});
}
inline Error make_error(const Twine &Message) {
  return make_error(ErrorKind::Unknown, Message);
}

/// Returns the error's whole message, or "success".
inline std::string consumeAndGetMessage(Error &&E) {
  return E ? llvm::toString(std::move(E)) : "success";
}

/// Returns the details of a failure. One from another library is of unknown
/// kind, with its message as the cause.
inline ErrorDetails consumeAndGetDetails(Error &&E) {
  ErrorDetails Details;
  if (E.isA<StreamExecutorError>())
    llvm::handleAllErrors(std::move(E), [&](const StreamExecutorError &Ours) {
      Details = Ours.getDetails();
    });
  else
    Details.Cause = consumeAndGetMessage(std::move(E));
  return Details;
}

/// If \p E is a failure, prints it and ends the process with status 1.
inline void dieIfError(Error &&E) {
  if (!E)
    return;
  llvm::errs() << "error: " << consumeAndGetMessage(std::move(E)) << '\n';
  std::exit(EXIT_FAILURE);
}

/// Returns the value, or prints the error and ends the process with status 1.
template <typename T> T getOrDie(Expected<T> &&E) {
  if (!E)
    dieIfError(E.takeError());
  return std::forward<T>(*E);
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_ERROR_H
