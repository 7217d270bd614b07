//===- Testing.h - Assertions on errors and buffers -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CONFORMANCE_TESTING_H
#define STREAMEXECUTOR_UNITTESTS_CONFORMANCE_TESTING_H

#include "streamexecutor/StreamExecutor.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <future>
#include <gtest/gtest.h>
#include <numeric>
#include <stdexcept>

namespace streamexecutor::conformance {

inline Error toError(Error E) { return E; }
template <typename T> Error toError(Expected<T> Result) {
  return Result.takeError();
}
/// A stream's failure is taken, so that the stream can go on.
inline Error toError(Stream &S) { return S.takeError(); }

inline Error toError(se_error *Failure) {
  return detail::importError(Failure, nullptr);
}

testing::AssertionResult checkSuccess(Error E);
/// The message must hold each of \p Phrases.
testing::AssertionResult checkFailure(Error E, ErrorKind Kind,
                                      const std::vector<std::string> &Phrases);

#define EXPECT_OK(...) EXPECT_TRUE(checkSuccess(toError(__VA_ARGS__)))
#define ASSERT_OK(...) ASSERT_TRUE(checkSuccess(toError(__VA_ARGS__)))
/// After the kind come the phrases, of which there is at least one.
#define EXPECT_FAILURE(Expression, Kind, ...)                                  \
  EXPECT_TRUE(checkFailure(toError(Expression), ErrorKind::Kind, {__VA_ARGS__}))

/// The value, or the end of the test.
template <typename T> T must(Expected<T> Result) {
  if (!Result)
    throw std::runtime_error(consumeAndGetMessage(Result.takeError()));
  return std::move(*Result);
}

inline void must(Error E) {
  if (E)
    throw std::runtime_error(consumeAndGetMessage(std::move(E)));
}

template <typename T> std::vector<T> makeSequence(size_t Count, T First = 0) {
  std::vector<T> Values(Count);
  std::iota(Values.begin(), Values.end(), First);
  return Values;
}

template <typename T>
GlobalDeviceMemory<T> upload(const Device &Dev, const std::vector<T> &Values) {
  auto Memory = must(Dev.allocateDeviceMemory<T>(Values.size()));
  must(Dev.synchronousCopyH2D(Values, Memory));
  return Memory;
}

template <typename T>
std::vector<T> download(const Device &Dev,
                        const detail::DeviceRange<T> &Memory) {
  std::vector<T> Values(Memory.getElementCount());
  must(Dev.synchronousCopyD2H(Memory, Values));
  return Values;
}

/// Holds up a stream's later work until it is opened or destroyed.
class Gate {
public:
  explicit Gate(Stream &S) {
    S.thenCallback([Opened = Opener.get_future()] { Opened.wait(); });
  }
  void open() { Opener = {}; }

private:
  std::promise<void> Opener;
};

/// How long one stream is held up, for another to show that it does not wait.
inline constexpr std::chrono::milliseconds TimeToOvertake{20};

/// Runs \p Queue while \p Ahead is held up, and checks that the work which
/// \p Behind then has does not end before \p Ahead goes on.
void expectToFollow(Stream &Ahead, Stream &Behind,
                    llvm::function_ref<void()> Queue);

/// Runs Body(Index) on \p Count threads at once.
void runOnThreads(unsigned Count, const std::function<void(unsigned)> &Body);

/// A directory, with a space and an accent in its name, that goes with this.
class TemporaryDirectory {
public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory &) = delete;
  TemporaryDirectory &operator=(const TemporaryDirectory &) = delete;
  ~TemporaryDirectory() { llvm::sys::fs::remove_directories(Root); }

  std::string getPath(llvm::StringRef Name = "") const {
    return (Root + "/" + Name).str();
  }
  /// Returns the file's path.
  std::string write(llvm::StringRef Name, llvm::StringRef Contents) const;
  std::string read(llvm::StringRef Name) const;

private:
  llvm::SmallString<64> Root;
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CONFORMANCE_TESTING_H
