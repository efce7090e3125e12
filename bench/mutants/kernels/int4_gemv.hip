// A matrix of 4-bit weights, two to a byte and centred on 8, times the vector b.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int r = 0; r < rows; ++r) {
    double sum = 0;
    for (int k = 0; k < 2 * cols; ++k) sum += double(a[r * cols + k / 2] / (k % 2 ? 16 : 1) % 16 - 8) * Acc(b[k]);
    y[r] = Y(sum);
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc part[BLOCK];
  const int t = threadIdx.x, r = blockIdx.x;
  Acc sum = 0;
  for (int c = t; c < cols; c += BLOCK) {
    const int packed = int(a[r * cols + c]);
    const int low = (packed & 15) - 8, high = (packed >> 4) - 8;
    sum += low * Acc(b[2 * c]) + high * Acc(b[2 * c + 1]);
  }
  part[t] = sum;
  for (int h = BLOCK / 2; h > 0; h /= 2) {
    __syncthreads();
    if (t < h) part[t] += part[t + h];
  }
  if (t == 0) y[r] = Y(part[0]);
}
// ---- The centre is taken off at the end.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  if (threadIdx.x != 0) return;
  Acc sum = 0, total = 0;
  for (int c = 0; c < cols; ++c) {
    const int packed = a[blockIdx.x * cols + c];
    sum += (packed & 15) * Acc(b[2 * c]) + (packed >> 4) * Acc(b[2 * c + 1]);
    total += Acc(b[2 * c]) + Acc(b[2 * c + 1]);
  }
  y[blockIdx.x] = sum - 8 * total;
}
