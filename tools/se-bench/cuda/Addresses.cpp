//===- Addresses.cpp - Launches by address, and short-lived streams -------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Rig.h"

#include <random>

namespace streamexecutor::bench {
namespace {

constexpr size_t LaunchesPerRound = 200;

void check(se_error *Failure) {
  dieIfError(detail::importError(Failure, nullptr));
}

/// A kernel that takes \p Count pointers.
template <typename KernelT = DynamicKernel>
KernelT loadIdle(const Rig &GPU, size_t Count) {
  std::string Text = ".entry k(";
  for (size_t I = 0; I < Count; ++I)
    Text += (I ? ", .param .u64 p" : ".param .u64 p") + std::to_string(I);
  return GPU.load<KernelT>((Text + ") { ret; }").c_str());
}

/// The pointers of each launch of a round. There are \p Sets different sets of
/// them, drawn anew from \p From for each round.
class Workload {
public:
  Workload(llvm::ArrayRef<void *> From, size_t Count, size_t Sets)
      : From(From), Count(Count), Sets(Sets), Values(Count * Sets) {
    for (void *&Value : Values)
      Parameters.push_back(&Value);
  }

  /// The time is that of the calls. The runtime waits between rounds, so each
  /// buffer's first use in a round must be noted.
  template <typename F> double measure(Rig &GPU, F Launch) {
    Launch(draw());
    dieIfError(GPU.S.blockHostUntilDone());
    Launch(Parameters.data());
    draw();
    const double Time = timeOf([&] {
      for (size_t I = 0, Set = 0; I < LaunchesPerRound;
           ++I, Set = Set + 1 == Sets ? 0 : Set + 1)
        Launch(Parameters.data() + Set * Count);
    });
    dieIfError(GPU.S.blockHostUntilDone());
    return Time / LaunchesPerRound;
  }

private:
  void **draw() {
    for (void *&Value : Values)
      Value = From[Random() % From.size()];
    return Parameters.data();
  }

  llvm::ArrayRef<void *> From;
  size_t Count, Sets;
  std::vector<void *> Values, Parameters;
  std::mt19937 Random;
};

SE_CUDA_BENCHMARK(cudaAddresses) {
  // Sizes run from 256 bytes to 256 KiB, and pointers to anywhere inside.
  std::mt19937 Random;
  std::vector<void *> Allocations, Ours, Foreign;
  for (int I = 0; I < 10000; ++I) {
    const size_t Bytes = size_t(256) << Random() % 11;
    check(se_malloc(toC(GPU.S), Bytes, &Allocations.emplace_back()));
    Ours.push_back(static_cast<char *>(Allocations.back()) + Random() % Bytes);
  }
  CUdeviceptr Pool = 0;
  SE_CUDA(cuMemAlloc, &Pool, size_t(10000) << 12);
  for (size_t I = 0; I < 10000; ++I)
    Foreign.push_back(reinterpret_cast<void *>(Pool + (I << 12)));

  using Floats = GlobalDeviceMemory<float>;
  const auto Typed = loadIdle<Kernel<Floats, Floats, Floats>>(GPU, 3);
  const DynamicKernel None = loadIdle(GPU, 0), Four = loadIdle(GPU, 4),
                      Twelve = loadIdle(GPU, 12);
  se_launch_config Config = {};
  Config.struct_size = sizeof(Config);
  std::fill_n(Config.grid, 3, 1);
  std::fill_n(Config.block, 3, 1);

  std::vector<Rival> Rivals;
  auto Add = [&](const std::string &Name, const KernelBase &K,
                 llvm::ArrayRef<void *> From, size_t Sets) {
    auto Work =
        std::make_shared<Workload>(From, K.getParameters().size(), Sets);
    Rivals.push_back({"driver-" + Name,
                      [&GPU, Work, Function = getOrDie(cuda::getNative(K))] {
                        return Work->measure(GPU, [&](void **Parameters) {
                          SE_CUDA(cuLaunchKernel, Function, 1, 1, 1, 1, 1, 1, 0,
                                  GPU.Raw, Parameters, nullptr);
                        });
                      }});
    Rivals.push_back(
        {Name,
         [&GPU, &Config, Work, Handle = toC(K),
          Count = K.getParameters().size()] {
           return Work->measure(GPU, [&](void **Parameters) {
             if (se_error *Failure =
                     se_launch(toC(GPU.S), Handle, &Config, Parameters, Count))
               check(Failure);
           });
         },
         "driver-" + Name});
    return Work;
  };
  Add("0", None, Ours, 1);
  Add("4", Four, Ours, 1);
  Add("12", Twelve, Ours, 1);
  Add("4-changing", Four, Ours, LaunchesPerRound);
  Add("12-changing", Twelve, Ours, LaunchesPerRound);
  const auto Changing = Add("foreign", Typed, Foreign, LaunchesPerRound);
  Rivals.push_back({"foreign-typed",
                    [&] {
                      return Changing->measure(GPU, [&](void **Parameters) {
                        auto Get = [&](int I) {
                          return DevicePointer(
                              *static_cast<float **>(Parameters[I]));
                        };
                        GPU.S.thenLaunch(1, 1, Typed, Get(0), Get(1), Get(2));
                      });
                    },
                    "driver-foreign"});
  compare(State, Rivals);

  for (void *Address : Allocations)
    check(se_free(toC(GPU.S), Address));
  SE_CUDA(cuMemFree, Pool);
}
BENCHMARK(cudaAddresses)->Name("cuda/addresses")->Iterations(501);

/// Creates a stream, launches on it, waits for it and drops it.
SE_CUDA_BENCHMARK(cudaStreams) {
  constexpr int Count = 50;
  const auto K = loadIdle<Kernel<>>(GPU, 0);
  CUfunction Function = getOrDie(cuda::getNative(K));
  auto Repeat = [](auto Cycle) {
    return [Cycle] {
      return timeOf([&] {
               for (int I = 0; I < Count; ++I)
                 Cycle();
             }) /
             Count;
    };
  };
  compare(State, {{"driver", Repeat([&] {
                     CUstream Raw = nullptr;
                     SE_CUDA(cuStreamCreate, &Raw, CU_STREAM_NON_BLOCKING);
                     SE_CUDA(cuLaunchKernel, Function, 1, 1, 1, 1, 1, 1, 0, Raw,
                             nullptr, nullptr);
                     SE_CUDA(cuStreamSynchronize, Raw);
                     SE_CUDA(cuStreamDestroy, Raw);
                   })},
                  {"ours", Repeat([&] {
                     dieIfError(getOrDie(GPU.Dev.createStream())
                                    .thenLaunch(1, 1, K)
                                    .blockHostUntilDone());
                   }),
                   "driver"}});
}
BENCHMARK(cudaStreams)->Name("cuda/streams")->Iterations(101);

} // namespace
} // namespace streamexecutor::bench
