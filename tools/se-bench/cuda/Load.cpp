//===- Load.cpp - Compiling, loading and unloading ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Rig.h"
#include "Support/Files.h"
#include "streamexecutor/platforms/cuda/CUDACompiler.h"
#include "llvm/Support/FileSystem.h"

#include <cstring>
#include <random>

namespace streamexecutor::bench {

namespace {

constexpr const char *Source =
    R"(extern "C" __global__ void k(float *x) { x[threadIdx.x] = tanhf(x[threadIdx.x]) + expf(x[0]) * SEED; })";

cuda::CompileOptions makeOptions(const Device &Dev, cuda::CodeFormat Output) {
  cuda::CompileOptions Options;
  Options.Architecture = cuda::getArchitecture(Dev);
  Options.Output = Output;
  Options.Flags = {"-DSEED=12345.0f"};
  Options.Cache.IsEnabled = false;
  return Options;
}

using Target = Kernel<GlobalDeviceMemory<float>>;

/// Every text is new, so that neither side gains from the driver's own cache.
SE_CUDA_BENCHMARK(cudaLoad) {
  const std::string Text =
      getOrDie(
          cuda::compile(Source, makeOptions(GPU.Dev, cuda::CodeFormat::PTX)))
          .Code;
  std::random_device Random;
  auto MakeText = [&] {
    return Text + ".global .u32 unique" + std::to_string(Random()) + ";\n";
  };
  compare(State,
          {{"driver",
            [&] {
              CUmodule Loaded = nullptr;
              CUfunction Function = nullptr;
              const double Time = timeOf([&, Fresh = MakeText()] {
                SE_CUDA(cuModuleLoadData, &Loaded, Fresh.c_str());
                SE_CUDA(cuModuleGetFunction, &Function, Loaded, "k");
              });
              SE_CUDA(cuModuleUnload, Loaded);
              return Time;
            }},
           {"ours",
            [&] {
              Target K;
              return timeOf([&, Fresh = MakeText()] {
                K = getOrDie(
                    getOrDie(GPU.Dev.loadModule(Fresh)).getKernel<Target>("k"));
              });
            },
            "driver"}});
}
BENCHMARK(cudaLoad)->Name("cuda/load")->Iterations(41);

double timeCompilation(llvm::StringRef CacheDirectory) {
  // NVRTC has a cache of its own, with which no compilation here would be cold.
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  const Device Dev = getOrDie(
      getOrDie(PlatformManager::getPlatformByName("cuda"))->getDevice(0));
  cuda::CompileOptions Options = makeOptions(Dev, cuda::CodeFormat::Cubin);
  Options.Cache = {true, CacheDirectory.str()};
  Target K;
  return timeOf([&] {
    K = getOrDie(
        getOrDie(Dev.loadModule(getOrDie(cuda::compile(Source, Options)).Code))
            .getKernel<Target>("k"));
  });
}
const bool HasCompilationChild = registerChild("compile", timeCompilation);

/// What the driver alone takes to load the result.
double timeFirstLoad(llvm::StringRef Path) {
  const Rig GPU(getOrDie(
      getOrDie(PlatformManager::getPlatformByName("cuda"))->getDevice(0)));
  const auto Cubin = getOrDie(readFile(Path));
  CUmodule Loaded = nullptr;
  CUfunction Function = nullptr;
  return timeOf([&] {
    SE_CUDA(cuModuleLoadData, &Loaded, Cubin->getBufferStart());
    SE_CUDA(cuModuleGetFunction, &Function, Loaded, "k");
  });
}
const bool HasLoadingChild = registerChild("load", timeFirstLoad);

/// From source to a kernel, in a new process whose driver has started.
void cudaCompile(benchmark::State &State) {
  const std::optional<Device> Dev = openOrSkip(State, "cuda");
  if (!Dev)
    return;
  llvm::SmallString<64> Root;
  dieIfError(llvm::errorCodeToError(
      llvm::sys::fs::createUniqueDirectory("se-bench", Root)));
  const std::string Cubin = (Root + "/k.cubin").str();
  dieIfError(writeFile(
      Cubin, getOrDie(cuda::compile(Source,
                                    makeOptions(*Dev, cuda::CodeFormat::Cubin)))
                 .Code));
  int Fresh = 0;
  compare(State,
          {{"cold",
            [&] {
              return runChild("compile", (Root + "/" + Twine(++Fresh)).str());
            },
            "warm"},
           {"driver", [&] { return runChild("load", Cubin); }},
           {"warm", [&] { return runChild("compile", (Root + "/1").str()); }}});
  llvm::sys::fs::remove_directories(Root);
}
BENCHMARK(cudaCompile)->Name("cuda/compile")->Iterations(3);

/// The modules are cubins that differ in one constant. Growth counts from the
/// thousandth.
SE_CUDA_BENCHMARK(cudaModules) {
  std::string Cubin =
      getOrDie(
          cuda::compile(Source, makeOptions(GPU.Dev, cuda::CodeFormat::Cubin)))
          .Code;
  float Seed = 12345;
  char *Constant = &Cubin.at(
      Cubin.find(reinterpret_cast<const char *>(&Seed), 0, sizeof(Seed)));
  const auto Data = getOrDie(GPU.S.allocate<float>(32));
  auto Measure = [&] {
    size_t Free = 0, Total = 0;
    dieIfError(GPU.S.blockHostUntilDone());
    SE_CUDA(cuMemGetInfo, &Free, &Total);
    return std::pair<double, double>(getResidentBytes(), Total - Free);
  };
  std::pair<double, double> Early;
  for (int Done = 0; State.KeepRunning(); ++Done) {
    std::memcpy(Constant, &++Seed, sizeof(Seed));
    GPU.S.thenLaunch(
        32, 1,
        getOrDie(getOrDie(GPU.Dev.loadModule(Cubin)).getKernel<Target>("k")),
        Data);
    if (Done == 1000)
      Early = Measure();
  }
  State.counters["host-growth"] = Measure().first - Early.first;
  State.counters["device-growth"] = Measure().second - Early.second;
}
BENCHMARK(cudaModules)->Name("cuda/modules")->Iterations(10000);

} // namespace

} // namespace streamexecutor::bench
