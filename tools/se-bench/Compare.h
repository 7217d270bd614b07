//===- Compare.h - Timing rivals in one run ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_BENCH_COMPARE_H
#define STREAMEXECUTOR_TOOLS_SE_BENCH_COMPARE_H

#include "streamexecutor/StreamExecutor.h"
#include "llvm/ADT/Hashing.h"

#include <benchmark/benchmark.h>
#include <chrono>
#include <functional>
#include <map>
#include <optional>

namespace streamexecutor::bench {

/// Returns the nanoseconds that \p Body takes.
template <typename F> double timeOf(F Body) {
  const auto Start = std::chrono::steady_clock::now();
  Body();
  return std::chrono::duration<double, std::nano>(
             std::chrono::steady_clock::now() - Start)
      .count();
}

struct Rival {
  std::string Name;
  /// Does one round, and returns the nanoseconds for one unit of work.
  std::function<double()> Measure;
  /// The rival that this is compared with, if any.
  std::string Baseline = {};
};

/// Runs each rival once to warm up, and then once in each iteration, in a new
/// order each time. The counter `NAME` is a rival's median in nanoseconds, and
/// `NAME/BASELINE` the median of the rounds' ratios.
void compare(benchmark::State &State, const std::vector<Rival> &Rivals);

/// Runs each rival once more, between \p Reset and \p Read. If one leaves
/// another result than the first, the counter `same-result` is zero and the
/// program ends in failure.
void checkResults(benchmark::State &State, const std::vector<Rival> &Rivals,
                  llvm::function_ref<void()> Reset,
                  llvm::function_ref<llvm::hash_code()> Read);

/// Device 0 of a platform. If there is none, the benchmark is skipped.
std::optional<Device> openOrSkip(benchmark::State &State, const char *Platform);

/// How often this thread has called operator new.
size_t getAllocationCount();

size_t getResidentBytes();

/// Names a measurement that needs a process of its own.
using ChildMain = double (*)(llvm::StringRef Argument);
bool registerChild(const char *Name, ChildMain Main);

/// Runs a registered function in a new process, and returns its result.
double runChild(const char *Name, llvm::StringRef Argument);

} // namespace streamexecutor::bench

#endif // STREAMEXECUTOR_TOOLS_SE_BENCH_COMPARE_H
