// The sum of each row.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int r = 0; r < rows; ++r) {
    Acc sum = 0;
    for (int c = 0; c < cols; ++c) sum += Acc(a[r * cols + c]);
    y[r] = Y(sum);
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc part[BLOCK];
  const int t = threadIdx.x, r = blockIdx.x;
  Acc sum = 0;
  for (int c = t; c < cols; c += BLOCK) sum += Acc(a[r * cols + c]);
  part[t] = sum;
  for (int h = BLOCK / 2; h > 0; h /= 2) {
    __syncthreads();
    if (t < h) part[t] += part[t + h];
  }
  if (t == 0) y[r] = Y(part[0]);
}
// ---- Each thread takes a stretch of the row, backwards.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc part[BLOCK];
  const int t = threadIdx.x, stretch = (cols + BLOCK - 1) / BLOCK;
  Acc sum = 0;
  for (int c = smaller(cols, (t + 1) * stretch) - 1; c >= t * stretch; --c) sum += Acc(a[blockIdx.x * cols + c]);
  part[t] = sum;
  __syncthreads();
  if (t != 0) return;
  for (int i = 1; i < BLOCK; ++i) sum += part[i];
  y[blockIdx.x] = Y(sum);
}
