// The running sum of each row.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int r = 0; r < rows; ++r) {
    Acc sum = 0;
    for (int c = 0; c < cols; ++c) y[r * cols + c] = Y(sum += Acc(a[r * cols + c]));
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc part[BLOCK];
  const int t = threadIdx.x, first = blockIdx.x * cols;
  Acc carry = 0;
  for (int start = 0; start < cols; start += BLOCK) {
    part[t] = start + t < cols ? Acc(a[first + start + t]) : 0;
    for (int step = 1; step < BLOCK; step *= 2) {
      __syncthreads();
      const Acc before = t >= step ? part[t - step] : 0;
      __syncthreads();
      part[t] += before;
    }
    __syncthreads();
    if (start + t < cols) y[first + start + t] = Y(part[t] + carry);
    carry += part[BLOCK - 1];
    __syncthreads();
  }
}
// ---- Each element by itself, backwards.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int c = threadIdx.x; c < cols; c += BLOCK) {
    Acc sum = 0;
    for (int k = c; k >= 0; --k) sum += Acc(a[blockIdx.x * cols + k]);
    y[blockIdx.x * cols + c] = Y(sum);
  }
}
