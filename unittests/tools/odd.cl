typedef struct { int a, b; } Pair;
kernel void a_b(global const float4 *v, local short *tile, ulong n) {}
kernel void EOF(Pair p) {}
