//===- Rig.h - A GPU, for us and for the raw driver -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_RIG_H
#define STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_RIG_H

#include "Compare.h"
#include "Support/SharedLibrary.h"
#include "streamexecutor/platforms/cuda/CUDAInterop.h"

#include <cuda.h>

namespace streamexecutor::bench {

#define SE_QUOTE(Symbol) #Symbol

/// Calls the driver, which is looked up once at each place. A failure is fatal.
#define SE_CUDA(Name, ...)                                                     \
  do {                                                                         \
    static const auto Call = reinterpret_cast<decltype(&(Name))>(              \
        getOrDie(SharedLibrary::open("libcuda.so.1"))                          \
            .findAddress(SE_QUOTE(Name)));                                     \
    if (const CUresult Result = Call(__VA_ARGS__))                             \
      dieIfError(                                                              \
          make_error(#Name " gave error " + Twine(static_cast<int>(Result)))); \
  } while (false)

/// The device's context is current, and both sides use one stream.
struct Rig {
  explicit Rig(const Device &Dev)
      : Dev(Dev), S(getOrDie(Dev.createStream())),
        Raw(getOrDie(cuda::getNative(S))) {
    makeCurrent();
  }

  void makeCurrent() const {
    SE_CUDA(cuCtxSetCurrent, getOrDie(cuda::getNative(Dev)));
  }

  template <typename KernelT> KernelT load(const char *Declarations) const {
    const std::string Text =
        std::string(".version 7.8\n.target sm_") +
        (Dev.supports(Capability::ProgrammaticDependentLaunch) ? "90" : "50") +
        "\n.address_size 64\n" + Declarations;
    return getOrDie(getOrDie(Dev.loadModule(Text)).getKernel<KernelT>("k"));
  }

  const Device Dev;
  Stream S;
  CUstream Raw;
};

/// Runs a benchmark, or skips it if there is no GPU.
inline void runOnGPU(benchmark::State &State,
                     llvm::function_ref<void(benchmark::State &, Rig &)> Body) {
  if (const std::optional<Device> Dev = openOrSkip(State, "cuda")) {
    Rig GPU(*Dev);
    Body(State, GPU);
    dieIfError(GPU.S.blockHostUntilDone());
  }
}

/// Defines a benchmark, whose body has `State` and `GPU`.
#define SE_CUDA_BENCHMARK(Function)                                            \
  void Function##Body(benchmark::State &State, Rig &GPU);                      \
  void Function(benchmark::State &State) { runOnGPU(State, Function##Body); }  \
  void Function##Body(benchmark::State &State, Rig &GPU)

} // namespace streamexecutor::bench

#endif // STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_RIG_H
