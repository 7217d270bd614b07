//===- Blas.h - Products by cuBLAS, in a stream's order ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_TRAINING_BLAS_H
#define STREAMEXECUTOR_EXAMPLES_TRAINING_BLAS_H

#include "streamexecutor/StreamExecutor.h"

#include <cublas_v2.h>

namespace training {

namespace se = streamexecutor;

using Tensor = se::GlobalDeviceMemory<float>;

/// A matrix that is stored column by column, or its transpose.
struct Factor {
  const Tensor &Data;
  int StoredRows;
  bool IsTransposed = false;

  Factor transpose() const { return {Data, StoredRows, !IsTransposed}; }
  int getRows() const {
    return IsTransposed ? Data.getElementCount() / StoredRows : StoredRows;
  }
  int getColumns() const { return transpose().getRows(); }
};

class Blas {
public:
  /// Capturing a call takes about ten microseconds. With \p UsesVersions, a
  /// replay saves that when the product is the same as in the last one.
  Blas(const se::Device &Dev, bool UsesVersions)
      : Workspace(getOrDie(Dev.allocateDeviceMemory<char>(32 << 20))),
        UsesVersions(UsesVersions) {
    cublasHandle_t Made = nullptr;
    se::dieIfError(check(cublasCreate(&Made)));
    Handle.reset(Made);
  }

  /// Queues Out = A * B.
  void multiply(se::Stream &S, const Tensor &Out, Factor A, Factor B) const {
    // The sizes of the three buffers imply those of the matrices, which leaves
    // only the transpositions for the version to tell.
    const uint64_t Version = 1 + A.IsTransposed + 2 * B.IsTransposed;
    // cuda makes the call at once, so it may refer to these variables.
    S.thenNative(
        {se::writes(Out), se::reads(A.Data), se::reads(B.Data),
         se::writes(Workspace)},
        [&](void *Native) {
          return multiplyOn(static_cast<cudaStream_t>(Native), Out, A, B);
        },
        UsesVersions ? Version : 0);
  }

private:
  static se::Error check(cublasStatus_t Status) {
    return Status ? se::make_error(cublasGetStatusString(Status))
                  : se::Error::success();
  }

  se::Error multiplyOn(cudaStream_t Native, const Tensor &Out, Factor A,
                       Factor B) const {
    if (se::Error E = check(cublasSetStream(Handle.get(), Native)))
      return E;
    // Setting the stream resets the workspace. With none, cuBLAS would put an
    // allocation into the graph, to be paid for in every replay.
    if (se::Error E = check(cublasSetWorkspace(
            Handle.get(), Workspace.getAddress(), Workspace.getByteCount())))
      return E;
    const float One = 1, Zero = 0;
    return check(
        cublasSgemm(Handle.get(), A.IsTransposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                    B.IsTransposed ? CUBLAS_OP_T : CUBLAS_OP_N, A.getRows(),
                    B.getColumns(), A.getColumns(), &One, A.Data.getAddress(),
                    A.StoredRows, B.Data.getAddress(), B.StoredRows, &Zero,
                    Out.getAddress(), A.getRows()));
  }

  const se::GlobalDeviceMemory<char> Workspace;
  const bool UsesVersions;
  std::unique_ptr<cublasContext, decltype(&cublasDestroy)> Handle{
      nullptr, cublasDestroy};
};

} // namespace training

#endif // STREAMEXECUTOR_EXAMPLES_TRAINING_BLAS_H
