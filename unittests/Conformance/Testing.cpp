//===- Testing.cpp - Assertions on errors and buffers ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Testing.h"
#include "Support/Files.h"

#include <thread>

namespace streamexecutor::conformance {

testing::AssertionResult checkSuccess(Error E) {
  if (!E)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << consumeAndGetMessage(std::move(E));
}

testing::AssertionResult checkFailure(Error E, ErrorKind Kind,
                                      const std::vector<std::string> &Phrases) {
  if (!E)
    return testing::AssertionFailure() << "it succeeded";
  const ErrorDetails Details = consumeAndGetDetails(std::move(E));
  const std::string Message = Details.getMessage();
  if (Details.Kind != Kind)
    return testing::AssertionFailure() << "the kind is wrong: " << Message;
  for (const std::string &Phrase : Phrases)
    if (Message.find(Phrase) == std::string::npos)
      return testing::AssertionFailure()
             << "'" << Phrase << "' is not in: " << Message;
  return testing::AssertionSuccess();
}

void expectToFollow(Stream &Ahead, Stream &Behind,
                    llvm::function_ref<void()> Queue) {
  Gate Closed(Ahead);
  Queue();
  EXPECT_FALSE(must(Behind.blockHostFor(TimeToOvertake)));
  Closed.open();
  ASSERT_OK(Behind.blockHostUntilDone());
}

void runOnThreads(unsigned Count, const std::function<void(unsigned)> &Body) {
  std::vector<std::future<void>> Threads;
  for (unsigned I = 0; I < Count; ++I)
    Threads.push_back(std::async(std::launch::async, Body, I));
  for (std::future<void> &Thread : Threads)
    Thread.get();
}

TemporaryDirectory::TemporaryDirectory() {
  must(llvm::errorCodeToError(
      llvm::sys::fs::createUniqueDirectory("caf\xC3\xA9 test", Root)));
}

std::string TemporaryDirectory::write(llvm::StringRef Name,
                                      llvm::StringRef Contents) const {
  must(writeFile(getPath(Name), Contents));
  return getPath(Name);
}

std::string TemporaryDirectory::read(llvm::StringRef Name) const {
  return must(readFile(getPath(Name)))->getBuffer().str();
}

} // namespace streamexecutor::conformance
