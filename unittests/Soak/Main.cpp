//===- Main.cpp - Random programs, for as long as is asked ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
/// \file
/// Several threads run random bodies on one device, through C++ and C, with
/// library calls, overlap and each schedule. Every program must give what plain
/// submission gives. Between rounds, this prints the memory that is in use,
/// which should stay flat.
///
//===----------------------------------------------------------------------===//

#include "Conformance/RandomBodies.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"

#ifdef SE_HAS_CUBLAS
#include <cublas_v2.h>
#endif

#include <atomic>
#include <chrono>
#include <fstream>
#include <mutex>
#include <unistd.h>

using namespace streamexecutor;
using namespace streamexecutor::conformance;
namespace cl = llvm::cl;

static cl::OptionCategory Category("Soak options");
static cl::opt<std::string> PlatformName(cl::Positional, cl::Required,
                                         cl::cat(Category),
                                         cl::desc("<cuda or ptx-cpu>"));
static cl::opt<unsigned>
    Seconds("seconds", cl::cat(Category),
            cl::desc("Run large programs for this long, not a few small ones"));
static cl::opt<unsigned> Threads("threads", cl::init(2), cl::cat(Category),
                                 cl::desc("Threads that share the device"));
static cl::opt<unsigned> FirstSeed("seed", cl::cat(Category),
                                   cl::desc("The first program"));

static Error copyByLibrary(void *NativeStream, uint32_t *To,
                           const uint32_t *From, size_t Count) {
  if (!NativeStream) {
    std::copy_n(From, Count, To);
    return Error::success();
  }
#ifdef SE_HAS_CUBLAS
  // The handle is never destroyed. That waits for the whole context, which
  // would fail the replays that other threads are recording.
  static cublasHandle_t Blas = nullptr;
  static std::mutex Mutex;
  const std::lock_guard Lock(Mutex);
  cublasStatus_t Status = Blas ? CUBLAS_STATUS_SUCCESS : cublasCreate(&Blas);
  if (!Status)
    Status = cublasSetStream(Blas, static_cast<cudaStream_t>(NativeStream));
  if (!Status)
    Status = cublasScopy(Blas, Count, reinterpret_cast<const float *>(From), 1,
                         reinterpret_cast<float *>(To), 1);
  return Status ? make_error(cublasGetStatusString(Status)) : Error::success();
#else
  return make_error("this program was built without cuBLAS");
#endif
}

/// Returns whether each way gives what plain submission does.
static bool checkSeed(RandomBodies &Bodies, unsigned Seed) {
  const RandomBodies::Outcome Wanted = Bodies.run(Seed, {});
  const std::optional<Schedule> Orders[] = {std::nullopt, Schedule::InOrder,
                                            Schedule::Inferred};
  for (const std::optional<Schedule> &Order : Orders) {
    const testing::AssertionResult Same =
        checkSameValues(Bodies.run(Seed, {Order, /*Overlaps=*/Seed % 4 != 0,
                                          /*MixesC=*/true, copyByLibrary}),
                        Wanted);
    if (!Same) {
      llvm::errs() << llvm::formatv("seed {0}, way {1}: {2}\n", Seed,
                                    &Order - Orders, Same.message())
                          .str();
      return false;
    }
  }
  return true;
}

static void printMemory(const Device &Dev, unsigned Elapsed,
                        unsigned Programs) {
  size_t Pages = 0;
  std::ifstream("/proc/self/statm") >> Pages >> Pages;
  llvm::errs() << llvm::formatv(
      "{0,4} s, {1,6} programs: {2,5} MiB resident, {3,5} MiB on the device\n",
      Elapsed, Programs, Pages * getpagesize() >> 20,
      (Dev.getProperties().TotalMemoryBytes - must(Dev.getFreeMemory())) >> 20);
}

int main(int Count, char **Arguments) {
  using Clock = std::chrono::steady_clock;
  cl::HideUnrelatedOptions(Category);
  cl::ParseCommandLineOptions(
      Count, Arguments, "Runs random programs against plain submission.\n");
  Expected<Platform *> Found = PlatformManager::getPlatformByName(PlatformName);
  if (!Found) {
    const ErrorDetails Failure = consumeAndGetDetails(Found.takeError());
    llvm::errs() << Failure.Cause << '\n';
    return Failure.Kind == ErrorKind::DriverUnavailable ? 77 : 1;
  }
  const Device Dev = getOrDie((*Found)->getDevice(0));

  std::atomic<unsigned> Next{FirstSeed};
  std::atomic<bool> IsRight{true};
  const Clock::time_point Start = Clock::now();
  unsigned Elapsed = 0;
  do {
    const auto End =
        Clock::now() + std::chrono::seconds(std::min(Seconds - Elapsed, 20U));
    runOnThreads(Threads, [&](unsigned) {
      RandomBodies Bodies(Dev, RandomBodies::KernelSet::PTX,
                          /*IsLarge=*/Seconds != 0);
      do {
        const unsigned Seed = Next++;
        try {
          if (!checkSeed(Bodies, Seed))
            IsRight = false;
        } catch (const std::runtime_error &Failure) {
          llvm::errs()
              << llvm::formatv("seed {0}: {1}\n", Seed, Failure.what()).str();
          IsRight = false;
        }
      } while (IsRight &&
               (Seconds ? Clock::now() < End : Next < FirstSeed + 6));
    });
    Elapsed = (Clock::now() - Start) / std::chrono::seconds(1);
    printMemory(Dev, Elapsed, Next - FirstSeed);
  } while (IsRight && Elapsed < Seconds);
  return IsRight ? 0 : 1;
}
