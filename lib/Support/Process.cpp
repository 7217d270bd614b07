//===- Process.cpp - Running another program ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/Process.h"
#include "Support/Errors.h"
#include "Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using llvm::StringRef;

namespace streamexecutor {

namespace {
struct ScratchDirectory {
  ~ScratchDirectory() { (void)llvm::sys::fs::remove_directories(Path); }
  llvm::SmallString<128> Path;
};
} // namespace

Expected<ProcessResult> runProgram(StringRef Program,
                                   llvm::ArrayRef<std::string> Arguments,
                                   StringRef Input) {
  auto Refuse = [&](const std::string &Cause) {
    return formatError(ErrorKind::DriverUnavailable, "cannot run {0}: {1}",
                       Program, Cause);
  };
  llvm::SmallString<128> Made;
  if (const std::error_code Failure =
          llvm::sys::fs::createUniqueDirectory("streamexecutor", Made))
    return Refuse("no temporary folder: " + Failure.message());
  const ScratchDirectory Scratch = {Made};
  const std::string In = (Made + "/in").str(), Out = (Made + "/out").str(),
                    Err = (Made + "/err").str();
  if (Error E = writeFile(In, Input))
    return Refuse(consumeAndGetDetails(std::move(E)).Cause);

  llvm::SmallVector<StringRef> Words = {Program};
  Words.append(Arguments.begin(), Arguments.end());
  std::string Cause;
  const int Status = llvm::sys::ExecuteAndWait(
      Program, Words, {}, {StringRef(In), StringRef(Out), StringRef(Err)}, 0, 0,
      &Cause);
  if (Status < 0)
    return Refuse(Cause);

  ProcessResult Result;
  Result.HasSucceeded = Status == 0;
  for (const auto &[Path, Text] :
       {std::pair(&Out, &Result.Output), std::pair(&Err, &Result.Errors)}) {
    auto File = readFile(*Path);
    if (!File)
      return Refuse(consumeAndGetDetails(File.takeError()).Cause);
    *Text = (*File)->getBuffer().rtrim().str();
  }
  return Result;
}

} // namespace streamexecutor
