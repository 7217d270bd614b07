//===- Kernels.cpp - The test kernels, in every form ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/Kernels.h"

namespace streamexecutor::conformance {

const char *const KernelsPTX = R"(.version 4.3
.target sm_20
.address_size 64

.extern .shared .align 4 .b8 tile[];

.func (.reg .u32 %id) globalId() {
  .reg .u32 %b, %n, %t;
  mov.u32 %b, %ctaid.x;
  mov.u32 %n, %ntid.x;
  mov.u32 %t, %tid.x;
  mad.lo.u32 %id, %b, %n, %t;
  ret;
}

.visible .entry nothing() { ret; }

.visible .entry fault() { trap; }

.visible .entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y) {
  .reg .u32 %i;
  .reg .u64 %x, %y;
  .reg .f32 %f<3>;
  call.uni (%i), globalId;
  ld.param.f32 %f0, [a];
  ld.param.u64 %x, [x];
  ld.param.u64 %y, [y];
  mad.wide.u32 %x, %i, 4, %x;
  mad.wide.u32 %y, %i, 4, %y;
  ld.f32 %f1, [%x];
  ld.f32 %f2, [%y];
  fma.rn.f32 %f1, %f0, %f1, %f2;
  st.f32 [%x], %f1;
}

.visible .entry step(.param .u64 data, .param .u32 count, .param .u32 value) {
  .reg .pred %out;
  .reg .u32 %i, %n, %v, %old;
  .reg .u64 %at;
  call.uni (%i), globalId;
  ld.param.u32 %n, [count];
  setp.ge.u32 %out, %i, %n;
  @%out ret;
  ld.param.u64 %at, [data];
  ld.param.u32 %v, [value];
  mad.wide.u32 %at, %i, 4, %at;
  ld.u32 %old, [%at];
  mad.lo.u32 %v, %old, 3, %v;
  st.u32 [%at], %v;
}

.visible .entry blend(.param .u64 to, .param .u64 from, .param .u32 count) {
  .reg .pred %out;
  .reg .u32 %i, %n, %v, %old;
  .reg .u64 %to, %from;
  call.uni (%i), globalId;
  ld.param.u32 %n, [count];
  setp.ge.u32 %out, %i, %n;
  @%out ret;
  ld.param.u64 %to, [to];
  ld.param.u64 %from, [from];
  mad.wide.u32 %to, %i, 4, %to;
  mad.wide.u32 %from, %i, 4, %from;
  ld.u32 %old, [%to];
  ld.u32 %v, [%from];
  mad.lo.u32 %v, %old, 5, %v;
  st.u32 [%to], %v;
}

.visible .entry swapLast(.param .u64 in, .param .u64 out) {
  .reg .u32 %i, %t, %v;
  .reg .u64 %at, %tile;
  call.uni (%i), globalId;
  mov.u32 %t, %tid.x;
  mov.u64 %tile, tile;
  ld.param.u64 %at, [in];
  mad.wide.u32 %at, %i, 4, %at;
  ld.u32 %v, [%at];
  mad.wide.u32 %at, %t, 4, %tile;
  st.shared.u32 [%at], %v;
  bar.sync 0;
  xor.b32 %t, %t, 1;
  mad.wide.u32 %at, %t, 4, %tile;
  ld.shared.u32 %v, [%at];
  ld.param.u64 %at, [out];
  mad.wide.u32 %at, %i, 4, %at;
  st.u32 [%at], %v;
}

.visible .entry locate(.param .u64 out) {
  .reg .u32 %x, %y, %z, %nx, %ny, %nz, %i, %v;
  .reg .u64 %at;
  mov.u32 %x, %ctaid.x;  mov.u32 %y, %ctaid.y;  mov.u32 %z, %ctaid.z;
  mov.u32 %nx, %nctaid.x;  mov.u32 %ny, %nctaid.y;
  mad.lo.u32 %i, %z, %ny, %y;  mad.lo.u32 %i, %i, %nx, %x;
  mad.lo.u32 %v, %z, 16, %y;  mad.lo.u32 %v, %v, 16, %x;
  mov.u32 %x, %tid.x;  mov.u32 %y, %tid.y;  mov.u32 %z, %tid.z;
  mov.u32 %nx, %ntid.x;  mov.u32 %ny, %ntid.y;  mov.u32 %nz, %ntid.z;
  mad.lo.u32 %i, %i, %nz, %z;  mad.lo.u32 %v, %v, 16, %z;
  mad.lo.u32 %i, %i, %ny, %y;  mad.lo.u32 %v, %v, 16, %y;
  mad.lo.u32 %i, %i, %nx, %x;  mad.lo.u32 %v, %v, 16, %x;
  ld.param.u64 %at, [out];
  mad.wide.u32 %at, %i, 4, %at;
  st.u32 [%at], %v;
}

.visible .entry unpack(.param .u8 first, .param .align 16 .b8 pair[16],
                       .param .f64 real, .param .u64 out) {
  .reg .u64 %at, %v;
  .reg .f64 %real;
  ld.param.u64 %at, [out];
  ld.param.u8 %v, [first];
  st.u64 [%at], %v;
  ld.param.u64 %v, [pair];
  st.u64 [%at+8], %v;
  ld.param.u64 %v, [pair+8];
  st.u64 [%at+16], %v;
  ld.param.f64 %real, [real];
  cvt.rzi.u64.f64 %v, %real;
  st.u64 [%at+24], %v;
}
)";

const char *const KernelsOpenCL = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void nothing() {}

kernel void saxpy(float a, global float *x, global const float *y) {
  x[get_global_id(0)] = a * x[get_global_id(0)] + y[get_global_id(0)];
}

// OpenCL has a function named step.
kernel void step_(global uint *data, uint count, uint value) {
  if (get_global_id(0) < count)
    data[get_global_id(0)] = data[get_global_id(0)] * 3 + value;
}

kernel void blend(global uint *to, global const uint *from, uint count) {
  if (get_global_id(0) < count)
    to[get_global_id(0)] = to[get_global_id(0)] * 5 + from[get_global_id(0)];
}

void swapNeighbours(global const int *in, global int *out, local int *tile) {
  tile[get_local_id(0)] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = tile[get_local_id(0) ^ 1];
}
kernel void swapFirst(local int *tile, global const int *in, global int *out) {
  swapNeighbours(in, out, tile);
}
kernel void swapMiddle(global const int *in, local int *tile, global int *out) {
  swapNeighbours(in, out, tile);
}
kernel void swapLast(global const int *in, global int *out, local int *tile) {
  swapNeighbours(in, out, tile);
}

kernel void locate(global uint *out) {
  uint index = 0, value = 0;
  for (int d = 2; d >= 0; --d) {
    index = index * get_num_groups(d) + get_group_id(d);
    value = value * 16 + get_group_id(d);
  }
  for (int d = 2; d >= 0; --d) {
    index = index * get_local_size(d) + get_local_id(d);
    value = value * 16 + get_local_id(d);
  }
  out[index] = value;
}

typedef struct __attribute__((aligned(16))) { ulong low, high; } Wide;
kernel void unpack(char first, Wide pair, double real, global ulong *out) {
  out[0] = first;
  out[1] = pair.low;
  out[2] = pair.high;
  out[3] = real;
}
)";

MultiKernelLoaderSpec getSpec(llvm::StringRef Name) {
  MultiKernelLoaderSpec Spec;
  forEachHostKernel([&](llvm::StringRef Known, auto *Body) {
    if (Known == Name)
      Spec.addHostKernel(Name, Body);
  });
  Spec.addCUDAPTXInMemory(Name.take_front(4) == "swap" ? "swapLast" : Name,
                          {{{2, 0}, KernelsPTX}});
  Spec.addOpenCLTextInMemory(Name == "step" ? "step_" : Name, KernelsOpenCL);
  return Spec;
}

std::string makePTX(llvm::StringRef Declarations, llvm::StringRef Target,
                    llvm::StringRef Version) {
  return (".version " + Version + "\n.target " + Target +
          "\n.address_size 64\n" + Declarations)
      .str();
}

} // namespace streamexecutor::conformance
