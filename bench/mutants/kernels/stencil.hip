// A filter of five taps, with zeros beyond both ends.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int i = 0; i < cols; ++i) {
    double sum = 0;
    for (int k = larger(0, 2 - i); k < 5 && i + k - 2 < cols; ++k) sum += double(Acc(a[i + k - 2])) * Acc(b[k]);
    y[i] = Y(float(sum));
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc tile[BLOCK + 4];
  const int t = threadIdx.x, first = blockIdx.x * BLOCK, taps = 5, width = BLOCK + 4;
  for (int j = t; j < width; j += BLOCK) {
    const int from = first + j - 2;
    tile[j] = from >= 0 && from < cols ? Acc(a[from]) : 0;
  }
  __syncthreads();
  Acc sum = 0;
  for (int k = 0; k < taps; ++k) sum += tile[t + k] * Acc(b[k]);
  if (first + t < cols) y[first + t] = Y(sum);
}
// ---- From the last tap, with no tile.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  Acc sum = 0;
  for (int k = 4; k >= 0; --k) sum += i + k >= 2 && i + k - 2 < cols ? Acc(a[i + k - 2]) * Acc(b[k]) : 0;
  if (i < cols) y[i] = Y(sum);
}
