// y = a b, where a is rows x cols and b is cols x rows.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int i = 0; i < rows * rows; ++i) {
    double sum = 0;
    for (int k = 0; k < cols; ++k) sum += double(Acc(a[i / rows * cols + k])) * Acc(b[k * rows + i % rows]);
    y[i] = Y(Acc(sum));
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc tile[BLOCK];
  const int t = threadIdx.x, r = blockIdx.x;
  Acc sum = 0;
  for (int start = 0; start < cols; start += BLOCK) {
    tile[t] = start + t < cols ? Acc(a[r * cols + start + t]) : 0;
    __syncthreads();
    for (int k = 0; k < BLOCK; ++k) {
      if (t < rows && start + k < cols) sum += tile[k] * Acc(b[(start + k) * rows + t]);
    }
    __syncthreads();
  }
  if (t < rows) y[r * rows + t] = Y(sum);
}
// ---- Four partial sums.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int t = threadIdx.x, r = blockIdx.x;
  if (t >= rows) return;
  Acc sums[4] = {};
  for (int k = 0; k < cols; ++k) sums[k % 4] += Acc(a[r * cols + k]) * Acc(b[k * rows + t]);
  y[r * rows + t] = Y((sums[0] + sums[1]) + (sums[2] + sums[3]));
}
