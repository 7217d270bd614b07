//===- Scale.cu - A kernel that the build compiles ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

__global__ void scale(ELEMENT *Data, ELEMENT Factor) {
  Data[threadIdx.x] *= Factor;
}
