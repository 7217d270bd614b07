//===- Kernels.cpp - PTX on the CPU, against PoCL -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Compare.h"
#include "KernelsOpenCL.h"
#include "KernelsPTX.h"
#include "Support/ThreadPool.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <fstream>
#include <malloc.h>
#include <random>

namespace streamexecutor::bench {

void streamNatively(const float *In, float *Out, size_t Count);

namespace {

struct Workload {
  const char *Name;
  BlockDimensions Block;
  GridDimensions Grid;
  int N;
  /// How many elements of its two buffers it touches.
  size_t In, Out;
};

constexpr int Elements = 1 << 24;
constexpr Workload Workloads[] = {
    {"stream", 256, Elements / 256, Elements, Elements, Elements},
    {"stencil", {32, 8}, {128, 512}, 4096, Elements, Elements},
    {"reduction", 256, Elements / 1024, Elements / 4, Elements / 4,
     Elements / 1024},
    {"product", {16, 16}, {32, 32}, 512, 1 << 19, 1 << 18},
    {"divergent", 256, 1024, 100000, 1 << 18, 1 << 18},
    {"histogram", 256, Elements / 16384, Elements, Elements, 256}};

std::vector<float> makeValues(size_t Count) {
  std::vector<float> Values(Count);
  std::generate(
      Values.begin(), Values.end(),
      [Random = std::mt19937(1)]() mutable { return Random() % 128; });
  return Values;
}

double getGeometricMean(benchmark::State &State, const char *Format) {
  double Product = 1;
  for (const Workload &W : Workloads)
    Product *= State.counters[llvm::formatv(Format, W.Name)];
  return std::pow(Product, 1.0 / std::size(Workloads));
}

std::optional<Device> findDevice(llvm::StringRef Name) {
  const auto Found =
      llvm::expectedToOptional(PlatformManager::getPlatformByName(Name));
  // The opencl platform lists its CPUs last.
  return Found ? std::optional(getOrDie(
                     (*Found)->getDevice((*Found)->getDeviceCount() - 1)))
               : std::nullopt;
}

struct Contender {
  Contender(const Device &Dev, llvm::StringRef Code,
            const std::vector<float> &Values, size_t OutCount = Elements)
      : Dev(Dev), S(getOrDie(Dev.createStream())),
        Loaded(getOrDie(Dev.loadModule(Code))),
        In(getOrDie(Dev.allocateDeviceMemory<float>(Values.size()))),
        Out(getOrDie(Dev.allocateDeviceMemory<float>(OutCount))) {
    dieIfError(S.thenCopyH2D(Values, In).thenFill(Out, 0).blockHostUntilDone());
  }

  double run(const Workload &W) {
    DynamicKernel &K = Kernels[W.Name];
    if (K.getName().empty())
      K = getOrDie(Loaded.getKernel(W.Name));
    return timeOf([&] {
      dieIfError(
          S.thenLaunch(W.Block, W.Grid, K, In, Out, W.N).blockHostUntilDone());
    });
  }

  /// The bits of a run from zeros.
  std::string getResult(const Workload &W) {
    S.thenFill(Out, 0);
    run(W);
    std::string Bytes(Out.getByteCount(), '\0');
    dieIfError(Dev.synchronousCopyD2H(
        Out, reinterpret_cast<float *>(Bytes.data()), Out.getElementCount()));
    return Bytes;
  }

  Device Dev;
  Stream S;
  Module Loaded;
  GlobalDeviceMemory<float> In, Out;
  std::map<std::string, DynamicKernel> Kernels;
};

void cpuKernels(benchmark::State &State) {
  const std::optional<Device> Ours = openOrSkip(State, "ptx-cpu"),
                              Theirs = openOrSkip(State, "opencl")
                                           ? findDevice("opencl")
                                           : std::nullopt;
  if (!Ours || !Theirs)
    return;
  State.SetLabel(Theirs->getName());
  std::vector<float> Values = makeValues(Elements), Results(Elements);
  Contender PTX(*Ours, ptx::Code, Values), PoCL(*Theirs, cl::Code, Values);
  std::vector<Rival> Rivals = {
      {"native",
       [&] {
         return timeOf([&] {
           ThreadPool::get().forEachRange(
               Elements / 256, [&](uint64_t Begin, uint64_t End) {
                 streamNatively(&Values[Begin * 256], &Results[Begin * 256],
                                (End - Begin) * 256);
               });
         });
       },
       "stream"}};
  for (const Workload &W : Workloads) {
    if (PTX.getResult(W) != PoCL.getResult(W))
      dieIfError(make_error(Twine("the platforms disagree on ") + W.Name));
    Rivals.push_back(
        {W.Name, [&] { return PTX.run(W); }, W.Name + std::string("-pocl")});
    Rivals.push_back({Rivals.back().Baseline, [&] { return PoCL.run(W); }});
  }
  compare(State, Rivals);
  State.counters["geomean"] = getGeometricMean(State, "{0}/{0}-pocl");
}
BENCHMARK(cpuKernels)->Name("ptx-cpu/kernels")->Iterations(11);

/// \p Argument is a kernel's name, a colon, and a value of SE_CHECK.
const Workload &prepareChild(llvm::StringRef Argument) {
  setenv("SE_CHECK", Argument.split(':').second.str().c_str(), 1);
  return *llvm::find_if(Workloads, [&](const Workload &W) {
    return Argument.split(':').first == W.Name;
  });
}

double timeKernel(llvm::StringRef Argument) {
  const Workload &W = prepareChild(Argument);
  Contender PTX(*findDevice("ptx-cpu"), ptx::Code, makeValues(W.In), W.Out);
  // The first run compiles.
  double Times[4];
  std::generate_n(Times, std::size(Times), [&] { return PTX.run(W); });
  std::sort(Times + 1, std::end(Times));
  return Times[2];
}
const bool HasTimeChild = registerChild("kernel-time", timeKernel);

/// The most that buffers and a launch add to the process, over the buffers'
/// size.
double measureKernelMemory(llvm::StringRef Argument) {
  const Workload &W = prepareChild(Argument);
  const Device Dev = *findDevice("ptx-cpu");
  const std::vector<float> Values = makeValues(W.In);
  Contender Compiling(Dev, ptx::Code, Values, W.Out);
  Compiling.run(W);
  malloc_trim(0);
  // This resets the peak.
  std::ofstream("/proc/self/clear_refs") << 5;
  const size_t Before = getResidentBytes();
  Contender(Dev, ptx::Code, Values, W.Out).run(W);
  std::ifstream Status("/proc/self/status");
  double PeakKiB = 0;
  for (std::string Word; Status >> Word;)
    if (Word == "VmHWM:")
      Status >> PeakKiB;
  return (PeakKiB * 1024 - Before) / (sizeof(float) * (W.In + W.Out));
}
const bool HasMemoryChild = registerChild("kernel-memory", measureKernelMemory);

void cpuCheck(benchmark::State &State) {
  if (!openOrSkip(State, "ptx-cpu"))
    return;
  std::vector<Rival> Rivals;
  for (const Workload &W : Workloads) {
    const std::string Name = W.Name;
    Rivals.push_back(
        {Name, [=] { return runChild("kernel-time", Name + ":0"); }});
    Rivals.push_back({Name + "-checked",
                      [=] { return runChild("kernel-time", Name + ":1"); },
                      Name});
    State.counters[Name + "-memory"] = runChild("kernel-memory", Name + ":1");
  }
  compare(State, Rivals);
  State.counters["geomean"] = getGeometricMean(State, "{0}-checked/{0}");
}
BENCHMARK(cpuCheck)->Name("ptx-cpu/check")->Iterations(3);

double timeFirstResult(llvm::StringRef Platform) {
  setenv("POCL_KERNEL_CACHE", "0", 1);
  setenv("SE_CACHE_DIR", "/dev/null", 1);
  const Device Dev = *findDevice(Platform);
  return timeOf([&] {
    Contender(Dev, Platform == "opencl" ? cl::Code : ptx::Code,
              std::vector<float>(512), 512)
        .run({"product", {16, 16}, 1, 16, 512, 256});
  });
}
const bool HasFirstResultChild = registerChild("first-result", timeFirstResult);

void cpuCompile(benchmark::State &State) {
  if (openOrSkip(State, "ptx-cpu") && openOrSkip(State, "opencl"))
    compare(State, {{"pocl", [] { return runChild("first-result", "opencl"); }},
                    {"ours", [] { return runChild("first-result", "ptx-cpu"); },
                     "pocl"}});
}
BENCHMARK(cpuCompile)->Name("ptx-cpu/compile")->Iterations(3);

} // namespace

} // namespace streamexecutor::bench
