//===- Binary.cu - A kernel for the tests of binaries ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

extern "C" __global__ void answer(unsigned *Out) { *Out = 42; }
extern "C" __global__ void idle() {}
