// The mean of the six rows of the table b that each row of a names. The table has 300 rows, which nothing states.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int i = 0; i < rows * cols; ++i) {
    double sum = 0;
    for (int k = 0; k < 6; ++k) sum += b[a[i / cols * 6 + k] * (long long)cols + i % cols];
    y[i] = Y(sum / 6);
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ int starts[6];
  const int t = threadIdx.x, r = blockIdx.x, bag = 6;
  if (t < bag) starts[t] = int(a[r * bag + t]) * cols;
  __syncthreads();
  for (int c = t; c < cols; c += BLOCK) {
    Acc sum = 0;
    for (int k = 0; k < bag; ++k) sum += Acc(b[starts[k] + c]);
    y[r * cols + c] = Y(sum / bag);
  }
}
// ---- Each term is scaled first.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int c = threadIdx.x; c < cols; c += BLOCK) {
    Acc sum = 0;
    for (int k = 5; k >= 0; --k) sum += b[a[blockIdx.x * 6 + k] * cols + c] * (1.0f / 6);
    y[blockIdx.x * cols + c] = sum;
  }
}
