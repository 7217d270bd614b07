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
};

/// The kind in words, such as "invalid argument".
llvm::StringRef getErrorKindName(ErrorKind Kind);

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
  std::string getMessage() const;
};

/// The payload of every Error that this library returns.
class StreamExecutorError : public llvm::ErrorInfo<StreamExecutorError> {
public:
  static char ID;

  explicit StreamExecutorError(ErrorDetails Details)
      : Details(std::move(Details)) {}

  const ErrorDetails &getDetails() const { return Details; }
  ErrorKind getKind() const { return Details.Kind; }

  void log(llvm::raw_ostream &OS) const override;
  std::error_code convertToErrorCode() const override;

private:
  ErrorDetails Details;
};

Error make_error(const Twine &Message);
Error make_error(ErrorKind Kind, const Twine &Message);
Error make_error(ErrorDetails Details);

/// Returns the error's whole message, or "success".
std::string consumeAndGetMessage(Error &&E);

/// Returns the details of a failure. One from another library is of unknown
/// kind, with its message as the cause.
ErrorDetails consumeAndGetDetails(Error &&E);

/// If \p E is a failure, prints it and ends the process with status 1.
void dieIfError(Error &&E);

/// Returns the value, or prints the error and ends the process with status 1.
template <typename T> T getOrDie(Expected<T> &&E) {
  if (!E)
    dieIfError(E.takeError());
  return std::forward<T>(*E);
}

} // namespace streamexecutor

#endif // STREAMEXECUTOR_ERROR_H
