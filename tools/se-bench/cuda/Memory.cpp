//===- Memory.cpp - Allocation and copies, against the driver's -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Rig.h"

#include <cmath>
#include <random>

namespace streamexecutor::bench {

namespace {

/// Each step frees one of 64 live buffers, and allocates from 256 bytes to 4
/// MiB.
SE_CUDA_BENCHMARK(cudaAllocate) {
  constexpr size_t LiveCount = 64, Steps = 4096;
  std::mt19937 Random(1);
  std::vector<std::pair<size_t, size_t>> Plan(Steps);
  for (auto &[Slot, Bytes] : Plan) {
    Slot = Random() % LiveCount;
    Bytes = static_cast<size_t>(
        std::exp2(std::uniform_real_distribution<>(8, 22)(Random)));
  }
  CUmemoryPool Pool = nullptr;
  cuuint64_t Everything = UINT64_MAX;
  SE_CUDA(cuDeviceGetDefaultMemPool, &Pool, 0);
  SE_CUDA(cuMemPoolSetAttribute, Pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
          &Everything);

  std::vector<CUdeviceptr> Theirs(LiveCount);
  std::vector<GlobalDeviceMemory<char>> Ours(LiveCount);
  for (CUdeviceptr &Address : Theirs)
    SE_CUDA(cuMemAllocAsync, &Address, 1, GPU.Raw);
  auto Follow = [&](auto Replace) {
    return [&, Replace] {
      const double Time = timeOf([&] {
        for (const auto &Step : Plan)
          Replace(Step.first, Step.second);
      });
      SE_CUDA(cuStreamSynchronize, GPU.Raw);
      return Time / Steps;
    };
  };
  compare(State, {{"ours", Follow([&](size_t Slot, size_t Bytes) {
                     Ours[Slot] = getOrDie(GPU.S.allocate<char>(Bytes));
                   })},
                  {"driver", Follow([&](size_t Slot, size_t Bytes) {
                     SE_CUDA(cuMemFreeAsync, Theirs[Slot], GPU.Raw);
                     SE_CUDA(cuMemAllocAsync, &Theirs[Slot], Bytes, GPU.Raw);
                   }),
                   "ours"}});
  for (const CUdeviceptr Address : Theirs)
    SE_CUDA(cuMemFreeAsync, Address, GPU.Raw);
}
BENCHMARK(cudaAllocate)->Name("cuda/allocate")->Iterations(101);

template <typename HostT>
void compareCopies(benchmark::State &State, Rig &GPU, HostT &Host,
                   char *Address) {
  const size_t Bytes = State.range();
  const auto Data = getOrDie(GPU.Dev.allocateDeviceMemory<char>(Bytes));
  const auto Raw = reinterpret_cast<CUdeviceptr>(Data.getHandle());
  Stream S = getOrDie(GPU.Dev.createStream());
  const size_t Rounds = std::clamp<size_t>((32 << 20) / Bytes, 1, 100);
  auto Repeat = [&](auto Copy) {
    return [&, Copy] {
      return timeOf([&] {
               for (size_t I = 0; I < Rounds; ++I)
                 Copy();
             }) /
             static_cast<double>(Rounds);
    };
  };
  compare(State, {{"driver-in", Repeat([&] {
                     SE_CUDA(cuMemcpyHtoDAsync, Raw, Address, Bytes, GPU.Raw);
                     SE_CUDA(cuStreamSynchronize, GPU.Raw);
                   })},
                  {"driver-out", Repeat([&] {
                     SE_CUDA(cuMemcpyDtoHAsync, Address, Raw, Bytes, GPU.Raw);
                     SE_CUDA(cuStreamSynchronize, GPU.Raw);
                   })},
                  {"in", Repeat([&] {
                     dieIfError(S.thenCopyH2D(Host, Data).blockHostUntilDone());
                   }),
                   "driver-in"},
                  {"out", Repeat([&] {
                     dieIfError(S.thenCopyD2H(Data, Host).blockHostUntilDone());
                   }),
                   "driver-out"}});
}

SE_CUDA_BENCHMARK(cudaPinned) {
  auto Host = getOrDie(GPU.Dev.allocateHostMemory<char>(State.range()));
  compareCopies(State, GPU, Host, Host.getPointer());
}
BENCHMARK(cudaPinned)->Name("cuda/pinned")->Arg(256 << 20)->Iterations(21);

SE_CUDA_BENCHMARK(cudaPageable) {
  std::vector<char> Host(State.range(), 1);
  compareCopies(State, GPU, Host, Host.data());
}
BENCHMARK(cudaPageable)
    ->Name("cuda/pageable")
    ->RangeMultiplier(2)
    ->Range(4 << 10, 512 << 20)
    ->Iterations(11);

/// How near ordinary memory comes to the rate of pinned memory.
SE_CUDA_BENCHMARK(cudaStaging) {
  const size_t Bytes = State.range();
  std::vector<char> Ordinary(Bytes, 1);
  auto Pinned = getOrDie(GPU.Dev.allocateHostMemory<char>(Bytes));
  const auto Data = getOrDie(GPU.Dev.allocateDeviceMemory<char>(Bytes));
  auto In = [&](auto &Host) {
    return [&] {
      return timeOf([&] {
        dieIfError(GPU.S.thenCopyH2D(Host, Data).blockHostUntilDone());
      });
    };
  };
  auto Out = [&](auto &Host) {
    return [&] {
      return timeOf([&] {
        dieIfError(GPU.S.thenCopyD2H(Data, Host).blockHostUntilDone());
      });
    };
  };
  compare(State, {{"in", In(Ordinary)},
                  {"out", Out(Ordinary)},
                  {"pinned-in", In(Pinned), "in"},
                  {"pinned-out", Out(Pinned), "out"}});
}
BENCHMARK(cudaStaging)
    ->Name("cuda/staging")
    ->Arg(64 << 20)
    ->Arg(512 << 20)
    ->Iterations(21);

} // namespace

} // namespace streamexecutor::bench
