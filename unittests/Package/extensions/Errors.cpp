//===- Errors.cpp - Making, printing and handling errors ------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Common.h"

static se::Error askForNoPlatform() {
  return se::PlatformManager::getPlatformByName("absent").takeError();
}

static se::Error askForTooMuch() {
  return openDevice("dry-run")
      .allocateDeviceMemory<char>(1ULL << 60)
      .takeError();
}

static se::Error spoilStream() {
  const se::Device Dev = openDevice("host");
  const Cell Number = getOrDie(Dev.allocateDeviceMemory<int>(1));
  int Values[2];
  return getOrDie(Dev.createStream())
      .thenCopyD2H(Number, Values, 2)
      .blockHostUntilDone();
}

/// The error passes through the runtime and back.
static se::Error failInFactory() {
  llvm::consumeError(se::PlatformManager::registerPlatform("failing", [] {
    return se::make_error(se::ErrorKind::DriverUnavailable, "no driver");
  }));
  return se::PlatformManager::getPlatformByName("failing").takeError();
}

static se::Error makeOurOwn() {
  return se::make_error(se::ErrorKind::Unsupported, "ours");
}

/// The flags that hide LLVM must leave a user's own data shared.
int ErrorsChecked = 0;

static void checkError(se::Error (*Make)(), se::ErrorKind Kind) {
  const std::string Message = llvm::toString(Make());
  require(mentions(Message, se::getErrorKindName(Kind)));

  std::string Printed;
  llvm::raw_string_ostream Out(Printed);
  se::Error E = Make();
  Out << E;
  llvm::errs() << E << '\n';
  require(Printed == Message);

  int Ours = 0, Others = 0;
  llvm::handleAllErrors(
      llvm::joinErrors(
          std::move(E),
          llvm::createStringError(llvm::inconvertibleErrorCode(), "theirs")),
      [&](const se::StreamExecutorError &Failure) {
        Ours += Failure.getKind() == Kind;
      },
      [&](const llvm::StringError &Failure) {
        Others += Failure.getMessage() == "theirs";
      });
  require(Ours == 1 && Others == 1);
  require(static_cast<bool>(llvm::errorToErrorCode(Make())));
  ++ErrorsChecked;
}

extern "C" void checkErrors() {
  checkError(askForNoPlatform, se::ErrorKind::InvalidArgument);
  checkError(askForTooMuch, se::ErrorKind::OutOfMemory);
  checkError(spoilStream, se::ErrorKind::InvalidArgument);
  checkError(failInFactory, se::ErrorKind::DriverUnavailable);
  checkError(makeOurOwn, se::ErrorKind::Unsupported);
}
