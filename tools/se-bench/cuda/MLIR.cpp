//===- MLIR.cpp - Loops of gpu.launch, through either runtime -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Rig.h"
#include "Wrappers.h"

namespace streamexecutor::bench {
namespace {

constexpr unsigned MemRefSize = 128;

/// Adds one to each element of a memref<128xi32>, which takes five parameters.
constexpr const char *IncrementPTX = R"(.version 7.8
.target sm_75
.address_size 64
.visible .entry increment(.param .u64 allocated, .param .u64 aligned,
                          .param .u64 offset, .param .u64 size, .param .u64 stride) {
  .reg .u32 %i, %v; .reg .u64 %at;
  ld.param.u64 %at, [aligned]; mov.u32 %i, %tid.x; mad.wide.u32 %at, %i, 4, %at;
  ld.u32 %v, [%at]; add.u32 %v, %v, 1; st.u32 [%at], %v;
})";

/// The driver's calls that each of MLIR's own wrappers makes.
struct ThroughDriver {
  template <typename F> void inContext(F Body) const {
    SE_CUDA(cuCtxPushCurrent, Context);
    Body();
    CUcontext Popped = nullptr;
    SE_CUDA(cuCtxPopCurrent, &Popped);
  }

  CUmodule load(llvm::StringRef Image) const {
    CUmodule Loaded = nullptr;
    inContext([&] { SE_CUDA(cuModuleLoadData, &Loaded, Image.data()); });
    return Loaded;
  }
  void unload(CUmodule Loaded) const { SE_CUDA(cuModuleUnload, Loaded); }

  CUstream createStream() const {
    CUstream Made = nullptr;
    inContext([&] { SE_CUDA(cuStreamCreate, &Made, CU_STREAM_NON_BLOCKING); });
    return Made;
  }
  void finishStream(CUstream On) const {
    SE_CUDA(cuStreamSynchronize, On);
    SE_CUDA(cuStreamDestroy, On);
  }

  void launch(CUmodule From, CUstream On, void **Parameters) const {
    CUfunction Function = nullptr;
    SE_CUDA(cuModuleGetFunction, &Function, From, "increment");
    inContext([&] {
      SE_CUDA(cuLaunchKernel, Function, 1, 1, 1, MemRefSize, 1, 1, 0, On,
              Parameters, nullptr);
    });
  }

  CUcontext Context;
};

/// A function of our library, which is looked up as the runner of MLIR does.
#define SE_MGPU(Name)                                                          \
  [] {                                                                         \
    static const auto Call = reinterpret_cast<decltype(&(Name))>(              \
        getOrDie(SharedLibrary::open("libstreamexecutor-mlir.so"))             \
            .findAddress(#Name));                                              \
    return Call;                                                               \
  }()

struct ThroughUs {
  void *load(llvm::StringRef Image) const {
    return SE_MGPU(mgpuModuleLoad)(Image.data(), Image.size());
  }
  void unload(void *Loaded) const { SE_MGPU(mgpuModuleUnload)(Loaded); }

  void *createStream() const { return SE_MGPU(mgpuStreamCreate)(); }
  void finishStream(void *On) const {
    SE_MGPU(mgpuStreamSynchronize)(On);
    SE_MGPU(mgpuStreamDestroy)(On);
  }

  void launch(void *From, void *On, void **Parameters) const {
    SE_MGPU(mgpuLaunchKernel)
    (SE_MGPU(mgpuModuleGetFunction)(From, "increment"), 1, 1, 1, MemRefSize, 1,
     1, 0, On, Parameters, nullptr, 5);
  }
};

/// Adds the three loops that MLIR makes of gpu.launch. Each time is for one
/// launch, with its share of the waits.
template <typename RuntimeT, typename ModuleT>
void addLaunchLoops(std::vector<Rival> &Rivals, bool IsBaseline,
                    RuntimeT Runtime, ModuleT Loaded, llvm::StringRef Image,
                    void **Parameters) {
  constexpr int Count = 100;
  auto Add = [&](const std::string &Name, auto Loop) {
    Rivals.push_back({IsBaseline ? "driver-" + Name : Name,
                      [Loop] { return timeOf(Loop) / Count; },
                      IsBaseline ? "" : "driver-" + Name});
  };
  auto LaunchAndWait = [=](ModuleT From, int Launches) {
    const auto On = Runtime.createStream();
    for (int I = 0; I < Launches; ++I)
      Runtime.launch(From, On, Parameters);
    Runtime.finishStream(On);
  };
  Add("sync", [=] {
    for (int I = 0; I < Count; ++I)
      LaunchAndWait(Loaded, 1);
  });
  // MLIR 19 loads the module for each launch.
  Add("sync-19", [=] {
    for (int I = 0; I < Count; ++I) {
      const ModuleT Own = Runtime.load(Image);
      LaunchAndWait(Own, 1);
      Runtime.unload(Own);
    }
  });
  Add("async", [=] { LaunchAndWait(Loaded, Count); });
}

SE_CUDA_BENCHMARK(cudaMLIR) {
  setenv("SE_PLATFORM", "cuda", 1);
  const std::string Image =
      getOrDie(getOrDie(GPU.Dev.loadModule(IncrementPTX)).exportImage());
  const ThroughDriver Driver = {getOrDie(cuda::getNative(GPU.Dev))};
  const ThroughUs Us;
  constexpr size_t Bytes = MemRefSize * sizeof(uint32_t);
  void *Data = SE_MGPU(mgpuMemAlloc)(Bytes, nullptr, false);
  uint64_t Offset = 0, Size = MemRefSize, Stride = 1;
  void *Parameters[] = {&Data, &Data, &Offset, &Size, &Stride};

  // MLIR's code has no context of its own.
  SE_CUDA(cuCtxSetCurrent, nullptr);
  CUmodule Theirs = Driver.load(Image);
  void *Ours = Us.load(Image);
  std::vector<Rival> Rivals;
  addLaunchLoops(Rivals, true, Driver, Theirs, Image, Parameters);
  addLaunchLoops(Rivals, false, Us, Ours, Image, Parameters);
  compare(State, Rivals);
  checkResults(
      State, Rivals,
      [&] {
        SE_MGPU(mgpuMemset32)(Data, 0, MemRefSize, nullptr);
        SE_MGPU(mgpuStreamSynchronize)(nullptr);
      },
      [&] {
        uint32_t Words[MemRefSize];
        SE_MGPU(mgpuMemcpy)(Words, Data, Bytes, nullptr);
        return llvm::hash_value(llvm::ArrayRef<uint32_t>(Words));
      });

  GPU.makeCurrent();
  Driver.unload(Theirs);
  Us.unload(Ours);
  SE_MGPU(mgpuMemFree)(Data, nullptr);
}
BENCHMARK(cudaMLIR)->Name("cuda/mlir")->Iterations(101);

} // namespace
} // namespace streamexecutor::bench
