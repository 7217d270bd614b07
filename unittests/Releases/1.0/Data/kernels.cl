// The kernels of the 1.0 programs. kernels.ptx says what they do.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void saxpy(float a, global float *x, global const float *y) {
  x[get_global_id(0)] = a * x[get_global_id(0)] + y[get_global_id(0)];
}

kernel void swapLast(global const int *in, global int *out, local int *tile) {
  tile[get_local_id(0)] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = tile[get_local_id(0) ^ 1];
}

typedef struct __attribute__((aligned(16))) { ulong low, high; } Pair;
kernel void unpack(char first, Pair pair, double real, global ulong *out) {
  out[0] = first;
  out[1] = pair.low;
  out[2] = pair.high;
  out[3] = real;
}
