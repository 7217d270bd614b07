//===- Libraries.cpp - cuBLAS and NCCL, on a stream and in graphs ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// The program owns the stream and the memory, as one that adopts
/// StreamExecutor a launch at a time does. With one process for each GPU, the
/// communicator would come from ncclCommInitRank, and nothing else here would
/// change.
///
//===----------------------------------------------------------------------===//

#include "../Example.h"
#include "LibrariesKernels.h"
#include "streamexecutor/platforms/cuda/CUDAInterop.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <nccl.h>

/// All three libraries return zero for success.
#define CHECK(Call)                                                            \
  se::dieIfError((Call) ? se::make_error(#Call " failed")                      \
                        : se::Error::success())

int main() {
  constexpr int N = 256;
  const se::Device Dev = openFirstOf("cuda");
  cudaStream_t Native = nullptr;
  cublasHandle_t Blas = nullptr;
  ncclComm_t Communicator = nullptr;
  void *Memory = nullptr;
  CHECK(cudaStreamCreate(&Native));
  CHECK(cudaMalloc(&Memory, N * sizeof(float)));
  CHECK(cublasCreate(&Blas));
  CHECK(ncclCommInitAll(&Communicator, 1, nullptr));

  std::vector<float> Result(N);
  {
    se::Stream S = getOrDie(se::cuda::borrowStream(Native));
    const auto Data =
        getOrDie(se::cuda::borrowMemory(Dev, static_cast<float *>(Memory), N));
    const auto Sum = getOrDie(S.allocate<float>(N));
    const auto Shift = getOrDie(
        Dev.createKernel<example::shift_kernel>(example::shift_spec()));
    const auto Workspace = getOrDie(S.allocate<char>(4 << 20));

    auto Double = [&](void *On) {
      const float Two = 2;
      // Setting the stream resets the workspace. With none, cuBLAS may put an
      // allocation into a graph, to be paid for each time that it runs.
      CHECK(cublasSetStream(Blas, static_cast<cudaStream_t>(On)));
      CHECK(cublasSetWorkspace(Blas, Workspace.getAddress(),
                               Workspace.getByteCount()));
      CHECK(cublasSscal(Blas, N, &Two, Data.getAddress(), 1));
      return se::Error::success();
    };
    auto Reduce = [&](void *On) {
      CHECK(ncclAllReduce(Data.getAddress(), Sum.getAddress(), N, ncclFloat,
                          ncclSum, Communicator,
                          static_cast<cudaStream_t>(On)));
      return se::Error::success();
    };

    // Each round turns x into 2 * (x + 1) + 3.
    auto QueueRound = [&] {
      S.thenLaunch(N, 1, Shift, Data, 1);
      se::dieIfError(Double(Native));
      se::dieIfError(Reduce(Native));
      S.thenLaunch(N, 1, Shift, Sum, 3).thenCopyD2D(Sum, Data);
    };
    S.thenFill(Data, 0);
    QueueRound();

    cudaGraph_t Captured = nullptr;
    cudaGraphExec_t Executable = nullptr;
    CHECK(cudaStreamBeginCapture(Native, cudaStreamCaptureModeGlobal));
    QueueRound();
    CHECK(cudaStreamEndCapture(Native, &Captured));
    CHECK(cudaGraphInstantiate(&Executable, Captured, 0));
    CHECK(cudaGraphLaunch(Executable, Native));
    CHECK(cudaGraphLaunch(Executable, Native));

    // A body only records, so a library must not be given the program's stream
    // there. thenNative gives it one whose work takes its place in the replay.
    se::Graph Round(se::Schedule::Inferred);
    for (int I = 0; I < 2; ++I)
      S.thenReplay(Round, [&](se::Stream &Body) {
        Body.thenLaunch(N, 1, Shift, Data, 1)
            .thenNative({se::writes(Data), se::writes(Workspace)}, Double)
            .thenNative({se::reads(Data), se::writes(Sum)}, Reduce)
            .thenLaunch(N, 1, Shift, Sum, 3)
            .thenCopyD2D(Sum, Data);
      });
    CHECK(cublasSetStream(Blas, Native));

    // The program's own graph keeps none of these objects alive, so wait here.
    se::dieIfError(S.thenCopyD2H(Data, Result).blockHostUntilDone());
    CHECK(cudaGraphExecDestroy(Executable));
    CHECK(cudaGraphDestroy(Captured));
  }

  CHECK(ncclCommDestroy(Communicator));
  CHECK(cublasDestroy(Blas));
  CHECK(cudaFree(Memory));
  CHECK(cudaStreamDestroy(Native));
  return conclude(Result == std::vector<float>(N, 155));
}
