//===- Settings.cpp - The checker's settings ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Checker/Settings.h"

#include "Image/Image.h"
#include "Support/Environment.h"
#include "Support/Errors.h"
#include "Support/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

namespace streamexecutor::detail {

Expected<CheckSettings> CheckSettings::read() {
  CheckSettings Read;
  if (Error E = getNumberSetting("SE_CHECK_LIMIT", 100, 1, 1000000)
                    .moveInto(Read.Limit))
    return E;
  if (const llvm::StringRef Path = getSetting("SE_CHECK_SUPPRESS");
      !Path.empty())
    if (Error E = Read.readSuppressions(Path))
      return addContext("SE_CHECK_SUPPRESS", std::move(E));
  if (const llvm::StringRef Path = getSetting("SE_CHECK_LOG"); !Path.empty())
    if (Error E = Read.openLog(Path))
      return addContext("SE_CHECK_LOG", std::move(E));
  return Read;
}

Error CheckSettings::addSuppression(llvm::StringRef Line) {
  const llvm::StringRef Kind = Line.split(':').first.rtrim(),
                        Glob = Line.split(':').second.ltrim();
  // A plugin has kinds of its own, so any word may be one.
  const bool IsWord = !Kind.empty() && llvm::all_of(Kind, [](char C) {
    return llvm::isAlnum(C) || C == '-' || C == '_';
  });
  if (Glob.empty() || !(IsWord || Kind == "*"))
    return invalidArgument("'{0}' is not of the form kind:pattern", Line);

  // It may match any part of the text.
  Suppressions.push_back({Kind.str(), ("*" + Glob + "*").str()});
  return Error::success();
}

Error CheckSettings::readSuppressions(llvm::StringRef Path) {
  auto File = readFile(Path);
  if (!File)
    return File.takeError();
  llvm::StringRef Rest = trimText((*File)->getBuffer());
  for (unsigned Number = 1; !Rest.empty(); ++Number) {
    const llvm::StringRef Line = Rest.split('\n').first.trim();
    Rest = Rest.split('\n').second;
    if (!Line.empty() && Line.front() != '#')
      if (Error E = addSuppression(Line))
        return addContext(Path + ":" + Twine(Number), std::move(E));
  }
  return Error::success();
}

Error CheckSettings::openLog(llvm::StringRef Path) {
  llvm::SmallVector<llvm::StringRef, 2> Parts;
  Path.split(Parts, "%p");
  const std::string Name = llvm::join(Parts, std::to_string(getpid()));
  Log = ::open(Name.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (Log >= 0)
    return Error::success();
  return invalidArgument("cannot write {0}: {1}", Name, llvm::sys::StrError());
}

bool CheckSettings::isSuppressed(llvm::StringRef Kind,
                                 llvm::StringRef Text) const {
  // LLVM 14's GlobPattern takes exponential time in the number of stars.
  return llvm::any_of(Suppressions, [&](const Suppression &Each) {
    return (Each.Kind == "*" || Each.Kind == Kind) &&
           fnmatch(Each.Pattern.c_str(), Text.str().c_str(), 0) == 0;
  });
}

void CheckSettings::log(llvm::StringRef Text) const {
  while (!Text.empty()) {
    const ssize_t Written =
        llvm::sys::RetryAfterSignal(-1, ::write, Log, Text.data(), Text.size());
    if (Written <= 0)
      return;
    Text = Text.drop_front(Written);
  }
}

} // namespace streamexecutor::detail
