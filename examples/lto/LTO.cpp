//===- LTO.cpp - A kernel that is linked at run time ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A kernel and the user's function are compiled apart, and linked with LTO.
/// The program loads the result itself, and then launches it typed and
/// cooperatively.
///
//===----------------------------------------------------------------------===//

#include "../Example.h"
#include "streamexecutor/platforms/cuda/CUDACompiler.h"
#include "streamexecutor/platforms/cuda/CUDAInterop.h"

#include <cuda_runtime_api.h>

/// Transforms the elements, waits for the whole grid, and then reverses them.
static const char *const Skeleton = R"(
#include <cooperative_groups.h>
__device__ int transform(int);
extern "C" __global__ void mirror(int *out, int *scratch) {
  auto grid = cooperative_groups::this_grid();
  scratch[grid.thread_rank()] = transform(grid.thread_rank());
  grid.sync();
  out[grid.thread_rank()] = scratch[grid.size() - 1 - grid.thread_rank()];
})";

using Mirror =
    se::Kernel<se::GlobalDeviceMemory<int>, se::GlobalDeviceMemory<int>>;

int main() {
  const se::Device Dev = openFirstOf("cuda");
  se::cuda::CompileOptions Options;
  Options.Architecture = se::cuda::getArchitecture(Dev);
  Options.Output = se::cuda::CodeFormat::LTOIR;
  Options.Flags = {"-rdc=true", "-I" CUDA_INCLUDE_DIR,
                   "-I" CUDA_INCLUDE_DIR "/cccl"};
  const auto Main = se::getOrDie(se::cuda::compile(Skeleton, Options));
  const auto Plugged = se::getOrDie(se::cuda::compile(
      "__device__ int transform(int i) { return 3 * i; }", Options));
  const auto Linked = se::getOrDie(se::cuda::link(
      {{Options.Output, Main.Code}, {Options.Output, Plugged.Code}},
      {Options.Architecture, {}, {}}));

  cudaLibrary_t Library = nullptr;
  cudaKernel_t Handle = nullptr;
  if (cudaLibraryLoadData(&Library, Linked.Code.data(), nullptr, nullptr, 0,
                          nullptr, nullptr, 0) ||
      cudaLibraryGetKernel(&Handle, Library, "mirror"))
    se::dieIfError(se::make_error(cudaGetErrorString(cudaGetLastError())));
  const auto K = getOrDie(se::cuda::borrowKernel<Mirror>(Dev, Handle));

  constexpr unsigned Threads = 128;
  const unsigned Blocks = se::getOrDie(K.getMaxCooperativeGridSize(Threads));
  std::vector<int> Result(size_t(Blocks) * Threads);
  se::Stream S = getOrDie(Dev.createStream());
  const auto Out = getOrDie(S.allocate<int>(Result.size()));
  S.thenLaunch(se::LaunchConfig(Threads, Blocks).setCooperative(), K, Out,
               getOrDie(S.allocate<int>(Result.size())))
      .thenCopyD2H(Out, Result);
  se::dieIfError(S.blockHostUntilDone());

  bool IsRight = true;
  for (size_t I = 0; I < Result.size(); ++I)
    IsRight &= size_t(Result[I]) == 3 * (Result.size() - 1 - I);
  return conclude(IsRight);
}
