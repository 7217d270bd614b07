kernel void mine(global int *p) { *p = 7; }
