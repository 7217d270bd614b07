//===- Main.cpp - Measures the runtime against its baselines --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Compare.h"
#include "Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <fstream>
#include <numeric>
#include <random>
#include <unistd.h>

static thread_local size_t AllocationCount = 0;

LLVM_ATTRIBUTE_NOINLINE void *operator new(size_t Bytes) {
  ++AllocationCount;
  if (void *Memory = std::malloc(Bytes))
    return Memory;
  throw std::bad_alloc();
}

LLVM_ATTRIBUTE_NOINLINE void operator delete(void *Memory) noexcept {
  std::free(Memory);
}
LLVM_ATTRIBUTE_NOINLINE void operator delete(void *Memory, size_t) noexcept {
  std::free(Memory);
}

namespace streamexecutor::bench {

size_t getAllocationCount() { return AllocationCount; }

size_t getResidentBytes() {
  size_t Pages = 0;
  std::ifstream("/proc/self/statm") >> Pages >> Pages;
  return Pages * sysconf(_SC_PAGESIZE);
}

static double getMedian(std::vector<double> Values) {
  llvm::sort(Values);
  return Values[Values.size() / 2];
}

void compare(benchmark::State &State, const std::vector<Rival> &Rivals) {
  std::vector<const Rival *> Order;
  for (const Rival &R : Rivals) {
    R.Measure();
    Order.push_back(&R);
  }
  std::mt19937 Random(1);
  std::map<std::string, std::vector<double>> Times;
  while (State.KeepRunning()) {
    std::shuffle(Order.begin(), Order.end(), Random);
    for (const Rival *R : Order)
      Times[R->Name].push_back(R->Measure());
  }

  for (const Rival &R : Rivals) {
    std::vector<double> Ratios = Times[R.Name];
    State.counters[R.Name] = getMedian(Ratios);
    if (R.Baseline.empty())
      continue;
    std::transform(Ratios.begin(), Ratios.end(), Times.at(R.Baseline).begin(),
                   Ratios.begin(), std::divides<>());
    State.counters[R.Name + '/' + R.Baseline] = getMedian(Ratios);
  }
}

static bool HasWrongResult = false;

void checkResults(benchmark::State &State, const std::vector<Rival> &Rivals,
                  llvm::function_ref<void()> Reset,
                  llvm::function_ref<llvm::hash_code()> Read) {
  benchmark::Counter &IsSame =
      State.counters.emplace("same-result", 1).first->second;
  std::vector<llvm::hash_code> Results;
  for (const Rival &R : Rivals) {
    Reset();
    R.Measure();
    Results.push_back(Read());
    if (Results.back() == Results.front())
      continue;
    llvm::errs() << "WRONG: " << R.Name << " differs from "
                 << Rivals.front().Name << '\n';
    IsSame = 0;
    HasWrongResult = true;
  }
}

std::optional<Device> openOrSkip(benchmark::State &State, const char *Name) {
  Expected<Platform *> Found = PlatformManager::getPlatformByName(Name);
  if (!Found) {
    State.SkipWithError(
        ("skipped: " + consumeAndGetDetails(Found.takeError()).Cause).c_str());
    return std::nullopt;
  }
  const Device Dev = getOrDie((*Found)->getDevice(0));
  State.SetLabel(Dev.getName());
  return Dev;
}

static std::map<std::string, ChildMain> &getChildren() {
  static std::map<std::string, ChildMain> Children;
  return Children;
}

bool registerChild(const char *Name, ChildMain Main) {
  return getChildren().emplace(Name, Main).second;
}

double runChild(const char *Name, llvm::StringRef Argument) {
  llvm::SmallString<64> Answer;
  dieIfError(llvm::errorCodeToError(
      llvm::sys::fs::createTemporaryFile("se-bench", "txt", Answer)));
  const std::string Self = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  if (llvm::sys::ExecuteAndWait(Self,
                                {Self, "--child", Name, Argument, Answer}) != 0)
    dieIfError(make_error(Twine("the child process for ") + Name + " failed"));
  const double Result =
      std::stod(getOrDie(readFile(Answer))->getBuffer().str());
  std::remove(Answer.c_str());
  return Result;
}

} // namespace streamexecutor::bench

int main(int Count, char **Arguments) {
  using namespace streamexecutor;
  if (Count == 5 && llvm::StringRef(Arguments[1]) == "--child") {
    dieIfError(writeFile(Arguments[4], std::to_string(bench::getChildren().at(
                                           Arguments[2])(Arguments[3]))));
    return 0;
  }
  benchmark::Initialize(&Count, Arguments);
  if (benchmark::ReportUnrecognizedArguments(Count, Arguments))
    return 1;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return bench::HasWrongResult;
}
