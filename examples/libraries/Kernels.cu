//===- Kernels.cu - The kernel that runs between the libraries' calls -----===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

__global__ void shift(float *Data, float Amount) {
  Data[threadIdx.x] += Amount;
}
