//===- Error.cpp - Errors as values ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Errors.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdlib>

namespace streamexecutor {

char StreamExecutorError::ID;

llvm::StringRef getErrorKindName(ErrorKind Kind) {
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
  }
  return "unknown error";
}

std::string ErrorDetails::getMessage() const {
  std::string Message;
  llvm::raw_string_ostream OS(Message);
  if (Location.File)
    OS << Location.File << ':' << Location.Line << ": ";
  if (!Operation.empty()) {
    OS << Operation;
    if (!KernelName.empty())
      OS << " of '" << KernelName << '\'';
    OS << ": ";
  }
  if (Kind != ErrorKind::Unknown)
    OS << getErrorKindName(Kind) << ": ";
  OS << Cause;
  return Message;
}

void StreamExecutorError::log(llvm::raw_ostream &OS) const {
  OS << Details.getMessage();
}

std::error_code StreamExecutorError::convertToErrorCode() const {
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
    break;
  }
  return std::make_error_code(std::errc::io_error);
}

Error make_error(const Twine &Message) {
  return make_error(ErrorKind::Unknown, Message);
}

Error make_error(ErrorKind Kind, const Twine &Message) {
  ErrorDetails Details;
  Details.Kind = Kind;
  Details.Cause = Message.str();
  return make_error(std::move(Details));
}

Error make_error(ErrorDetails Details) {
  return llvm::make_error<StreamExecutorError>(std::move(Details));
}

std::string consumeAndGetMessage(Error &&E) {
  return E ? llvm::toString(std::move(E)) : "success";
}

ErrorDetails consumeAndGetDetails(Error &&E) {
  ErrorDetails Details;
  if (E.isA<StreamExecutorError>())
    llvm::handleAllErrors(std::move(E), [&](const StreamExecutorError &Ours) {
      Details = Ours.getDetails();
    });
  else
    Details.Cause = consumeAndGetMessage(std::move(E));
  return Details;
}

void dieIfError(Error &&E) {
  if (!E)
    return;
  llvm::errs() << "error: " << consumeAndGetMessage(std::move(E)) << '\n';
  std::exit(EXIT_FAILURE);
}

bool hasKind(Error &E, ErrorKind Kind) {
  if (!E)
    return false;
  ErrorDetails Details = consumeAndGetDetails(std::move(E));
  bool Matches = Details.Kind == Kind;
  E = make_error(std::move(Details));
  return Matches;
}

Error addContext(const Twine &Context, Error E) {
  if (!E)
    return E;
  ErrorDetails Details = consumeAndGetDetails(std::move(E));
  Details.Cause = (Context + ": " + Details.Cause).str();
  return make_error(std::move(Details));
}

} // namespace streamexecutor
