// The greatest element of each row.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int r = 0; r < rows; ++r) {
    Acc best = Acc(a[r * cols]);
    for (int c = 1; c < cols; ++c) best = larger(best, Acc(a[r * cols + c]));
    y[r] = Y(best);
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc part[BLOCK];
  const int t = threadIdx.x, r = blockIdx.x;
  Acc best = LOWEST;
  for (int c = t; c < cols; c += BLOCK) best = larger(best, Acc(a[r * cols + c]));
  part[t] = best;
  for (int h = BLOCK / 2; h > 0; h /= 2) {
    __syncthreads();
    if (t < h) part[t] = larger(part[t], part[t + h]);
  }
  if (t == 0) y[r] = Y(part[0]);
}
// ---- Threads past the end read the last element again.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc part[BLOCK];
  const int t = threadIdx.x;
  part[t] = Acc(a[blockIdx.x * cols]);
  for (int c = 0; c < cols; c += BLOCK) part[t] = larger(part[t], Acc(a[blockIdx.x * cols + smaller(c + t, cols - 1)]));
  __syncthreads();
  if (t != 0) return;
  for (int i = 1; i < BLOCK; ++i) part[0] = larger(part[0], part[i]);
  y[blockIdx.x] = Y(part[0]);
}
