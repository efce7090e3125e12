// For each row, how many of its bytes fall into each of 64 bins.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int i = 0; i < rows * 64; ++i) y[i] = 0;
  for (int i = 0; i < rows * cols; ++i) ++y[i / cols * 64 + a[i] / 4];
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ int counts[64];
  const int t = threadIdx.x, r = blockIdx.x, bins = 64;
  for (int i = t; i < bins; i += BLOCK) counts[i] = 0;
  __syncthreads();
  for (int c = t; c < cols; c += BLOCK) atomicAdd(&counts[(Acc(a[r * cols + c]) >> 2) & 63], 1);
  __syncthreads();
  for (int i = t; i < bins; i += BLOCK) y[r * bins + i] = counts[i];
}
// ---- A thread for each bin.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int bin = threadIdx.x; bin < 64; bin += BLOCK) {
    int count = 0;
    for (int c = 0; c < cols; ++c) count += a[blockIdx.x * cols + c] / 4 == bin;
    y[blockIdx.x * 64 + bin] = count;
  }
}
