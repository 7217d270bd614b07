//===- Errors.cpp - Making and reading errors -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/SourceLocation.h"

void checkErrors() {
  using Kind = se::ErrorKind;
  for (const Kind Each :
       {Kind::Unknown, Kind::InvalidArgument, Kind::Unsupported,
        Kind::OutOfMemory, Kind::CompileFailure, Kind::DeviceMismatch,
        Kind::DeviceLost, Kind::DriverUnavailable}) {
    check(fails(se::make_error(Each, "cause"), Each));
    check(!se::getErrorKindName(Each).empty());
  }
  check(se::getErrorKindName(Kind::InvalidArgument) == "invalid argument");
  check(se::consumeAndGetMessage(se::Error::success()) == "success");
  check(contains(se::consumeAndGetMessage(se::make_error("a" + se::Twine(1))),
                 "a1"));
  se::consumeError(se::make_error("ignored"));

  const se::ErrorDetails Foreign =
      se::consumeAndGetDetails(llvm::make_error<llvm::StringError>(
          "theirs", llvm::inconvertibleErrorCode()));
  check(Foreign.Kind == Kind::Unknown && Foreign.Cause == "theirs");

  constexpr se::SourceLocation Place = {"some.cpp", 4321};
  const se::ErrorDetails Details = {Kind::Unsupported, "the cause", "theCall",
                                    "theKernel", Place};
  for (const char *Part :
       {"the cause", "theCall", "theKernel", "some.cpp", "4321"})
    check(contains(Details.getMessage(), Part));

  se::Error E = se::make_error(Details);
  check(E.isA<se::StreamExecutorError>());
  llvm::handleAllErrors(
      std::move(E), [](const se::StreamExecutorError &Payload) {
        std::string Text;
        llvm::raw_string_ostream OS(Text);
        Payload.log(OS);
        check(contains(OS.str(), "theKernel"));
        check(Payload.getKind() == Kind::Unsupported);
        check(Payload.getDetails().Operation == "theCall");
        check(Payload.getDetails().Location.Line == 4321);
        check(static_cast<bool>(Payload.convertToErrorCode()));
      });
  check(contains(
      llvm::toString(llvm::make_error<se::StreamExecutorError>(Details)),
      "the cause"));
}
