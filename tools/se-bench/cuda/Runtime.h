//===- Runtime.h - Baselines through the CUDA runtime -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_RUNTIME_H
#define STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_RUNTIME_H

struct CUstream_st;

namespace streamexecutor::bench {

/// Launches an empty kernel of four arguments. A failure is fatal.
void launchWithRuntime(CUstream_st *On, float *A, float *B, int Value);

/// The example's solver, with the same kernels. The host reads after each round
/// whether to go on. Returns the squared residual.
double solveWithRuntime(CUstream_st *On);

} // namespace streamexecutor::bench

#endif // STREAMEXECUTOR_TOOLS_SE_BENCH_CUDA_RUNTIME_H
