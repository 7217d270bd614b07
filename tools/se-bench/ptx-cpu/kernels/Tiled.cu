//===- Tiled.cu - A product with a register tile --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Clang compiles this with none of the toolkit's headers. Each of a block's
/// 256 threads holds 8 by 8 sums.
///
//===----------------------------------------------------------------------===//

#define SHARED __attribute__((shared))

constexpr int Tile = 128, Depth = 8, Own = 8;

extern "C" __attribute__((global)) void product(const float *A, const float *B,
                                                float *C, int N) {
  SHARED float Left[Depth][Tile], Right[Depth][Tile];
  const int Thread = __nvvm_read_ptx_sreg_tid_x(),
            Top = __nvvm_read_ptx_sreg_ctaid_y() * Tile,
            Side = __nvvm_read_ptx_sreg_ctaid_x() * Tile,
            Row = Thread / (Tile / Own) * Own,
            Column = Thread % (Tile / Own) * Own;
  float Sums[Own][Own] = {};
  for (int Done = 0; Done < N; Done += Depth) {
    for (int I = Thread; I < Tile * Depth; I += 256) {
      Left[I % Depth][I / Depth] = A[(Top + I / Depth) * N + Done + I % Depth];
      Right[I / Tile][I % Tile] = B[(Done + I / Tile) * N + Side + I % Tile];
    }
    __syncthreads();
#pragma unroll
    for (int K = 0; K < Depth; ++K)
#pragma unroll
      for (int I = 0; I < Own * Own; ++I)
        Sums[I / Own][I % Own] +=
            Left[K][Row + I / Own] * Right[K][Column + I % Own];
    __syncthreads();
  }
#pragma unroll
  for (int I = 0; I < Own * Own; ++I)
    C[(Top + Row + I / Own) * N + Side + Column + I % Own] =
        Sums[I / Own][I % Own];
}
