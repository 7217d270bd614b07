//===- Check.h - What all of the programs share -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A program ends with status 0 if all is well, 1 at its first failed check,
/// and 77 if this machine lacks what it needs.
///
//===----------------------------------------------------------------------===//

#ifndef CLIENT_CHECK_H
#define CLIENT_CHECK_H

#include "streamexecutor/Device.h"
#include "streamexecutor/Error.h"
#include "streamexecutor/Platform.h"
#include "streamexecutor/PlatformManager.h"
#include "streamexecutor/SourceLocation.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace se = streamexecutor;

using Floats = std::vector<float>;
using Ints = std::vector<int>;

inline void check(bool Holds,
                  se::SourceLocation Where = se::SourceLocation::current()) {
  if (Holds)
    return;
  llvm::errs() << Where.File << ':' << Where.Line << ": a check failed\n";
  std::_Exit(1);
}

/// Whether \p E is a failure of this kind. If not, this prints what it is.
inline bool fails(se::Error E, se::ErrorKind Kind) {
  if (!E)
    return false;
  const se::ErrorDetails Details = se::consumeAndGetDetails(std::move(E));
  if (Details.Kind != Kind)
    llvm::errs() << Details.getMessage() << '\n';
  return Details.Kind == Kind;
}

template <typename T> bool fails(se::Expected<T> Result, se::ErrorKind Kind) {
  return fails(Result.takeError(), Kind);
}

/// This takes the failure, so that the stream can go on.
inline bool fails(se::Stream &S, se::ErrorKind Kind) {
  return fails(S.takeError(), Kind);
}

[[noreturn]] inline void skip(const se::Twine &Reason) {
  llvm::errs() << "skipped: " << Reason << '\n';
  std::exit(77);
}

/// The value. If a driver is missing, the program is skipped.
template <typename T> T getOrSkip(se::Expected<T> Result) {
  if (Result)
    return std::move(*Result);
  se::ErrorDetails Details = se::consumeAndGetDetails(Result.takeError());
  if (Details.Kind == se::ErrorKind::DriverUnavailable)
    skip(Details.Cause);
  return se::getOrDie<T>(se::make_error(std::move(Details)));
}

inline se::Device openDevice(llvm::StringRef PlatformName) {
  se::Platform *P =
      getOrSkip(se::PlatformManager::getPlatformByName(PlatformName));
  if (P->getDeviceCount() == 0)
    skip(PlatformName + " has no device");
  return se::getOrDie(P->getDevice(0));
}

template <typename T>
se::GlobalDeviceMemory<T> upload(const se::Device &Dev,
                                 const std::vector<T> &Values) {
  auto Memory = se::getOrDie(Dev.allocateDeviceMemory<T>(Values.size()));
  se::dieIfError(Dev.synchronousCopyH2D(Values, Memory));
  return Memory;
}

template <typename MemoryT>
auto download(const se::Device &Dev, const MemoryT &Memory) {
  std::vector<std::remove_const_t<typename MemoryT::ElementTy>> Values(
      Memory.getElementCount());
  se::dieIfError(Dev.synchronousCopyD2H(Memory, Values));
  return Values;
}

inline void finish(se::Stream &S) { se::dieIfError(S.blockHostUntilDone()); }

inline bool contains(llvm::StringRef Text, llvm::StringRef Part) {
  return Text.contains(Part);
}

inline std::string readFile(const std::string &Path) {
  const std::ifstream File(Path, std::ios::binary);
  check(File.good());
  std::ostringstream Contents;
  Contents << File.rdbuf();
  return Contents.str();
}

/// A new directory, which is removed with this object.
class ScratchDirectory {
public:
  ScratchDirectory() {
    check(!llvm::sys::fs::createUniqueDirectory("se-client", Root));
  }
  ScratchDirectory(const ScratchDirectory &) = delete;
  ScratchDirectory &operator=(const ScratchDirectory &) = delete;
  ~ScratchDirectory() { check(!llvm::sys::fs::remove_directories(Root)); }

  std::string getPath(llvm::StringRef Name) const {
    return (Root + "/" + Name).str();
  }

private:
  llvm::SmallString<128> Root;
};

#endif // CLIENT_CHECK_H
