//===- Process.h - Running a tool -------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_TOOLS_PROCESS_H
#define STREAMEXECUTOR_UNITTESTS_TOOLS_PROCESS_H

#include "Conformance/Testing.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace streamexecutor::conformance {

class ToolTest : public testing::Test {
protected:
  /// Runs a tool that lies beside this program, and returns its status.
  int run(const std::string &Tool, const std::vector<std::string> &Arguments) {
    const std::string Path =
        (llvm::sys::path::parent_path(
             llvm::sys::fs::getMainExecutable(nullptr, nullptr)) +
         "/" + Tool)
            .str();
    std::vector<llvm::StringRef> Words = {Path};
    Words.insert(Words.end(), Arguments.begin(), Arguments.end());
    const std::string Out = Directory.write("out", ""),
                      Err = Directory.write("err", "");
    const int Status = llvm::sys::ExecuteAndWait(
        Path, Words, {}, {{}, llvm::StringRef(Out), llvm::StringRef(Err)});
    Output = Directory.read("out");
    Errors = Directory.read("err");
    return Status;
  }

  void expectFailure(const std::string &Tool,
                     const std::vector<std::string> &Arguments,
                     llvm::StringRef Phrase) {
    EXPECT_EQ(run(Tool, Arguments), 1) << Phrase.str();
    EXPECT_TRUE(llvm::StringRef(Errors).contains(Phrase)) << Errors;
  }

  const TemporaryDirectory Directory;
  std::string Output, Errors;
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_TOOLS_PROCESS_H
