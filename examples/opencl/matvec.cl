// y = scale.x * A x + scale.y, for a matrix in half precision. Each `cols` is a multiple of 4.

// The reference: one work-item for each row.
__kernel void matvec_plain(__global const half* a, __global const float* x, __global float* y, float2 scale, int cols) {
  const size_t row = get_global_id(0);
  float sum = 0;
  for (int col = 0; col < cols; ++col) sum += vload_half(row * cols + col, a) * x[col];
  y[row] = scale.x * sum + scale.y;
}

// A work-group of GROUP work-items for each row. Each loads WIDTH elements at a time.
__kernel void matvec(__global const half* a, __global const float* x, __global float* y, float2 scale, int cols,
                     __local float* sums) {
  const int item = get_local_id(0);
  __global const half* row = a + get_group_id(0) * cols;
  float sum = 0;
  for (int at = item; at < cols / WIDTH; at += GROUP) {
#if WIDTH == 4
    sum += dot(vload_half4(at, row), vload4(at, x));
#else
    sum += vload_half(at, row) * x[at];
#endif
  }
  sums[item] = sum;
  for (int step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < step) sums[item] += sums[item + step];
  }
  if (item == 0) y[get_group_id(0)] = scale.x * sums[0] + scale.y;
}
