//===- Kernels.cu - One sweep of Jacobi's method --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

/// A block updates one row of a strip. The strip's first and last rows belong
/// to its neighbours, or are the grid's zero boundary. \p Change is raised to
/// the largest change, whose bits order as it does.
__global__ void sweep(float *New, const float *Old, float *Change,
                      int FirstRow) {
  const int Width = blockDim.x, Column = threadIdx.x;
  const int I = (blockIdx.x + 1) * Width + Column;
  const float Source = (FirstRow + blockIdx.x + Column) % 7;
  const float Value =
      (Source + Old[I - Width] + Old[I + Width] +
       (Column > 0 ? Old[I - 1] : 0) + (Column < Width - 1 ? Old[I + 1] : 0)) /
      5;
  New[I] = Value;
  atomicMax(reinterpret_cast<int *>(Change),
            __float_as_int(fabsf(Value - Old[I])));
}
