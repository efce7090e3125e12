// Each row less its mean and over its deviation, then scaled and shifted by the two halves of b.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int r = 0; r < rows; ++r) {
    const A* row = a + r * cols;
    double mean = 0, variance = 0;
    for (int c = 0; c < cols; ++c) mean += double(Acc(row[c])) / cols;
    for (int c = 0; c < cols; ++c) variance += (Acc(row[c]) - mean) * (Acc(row[c]) - mean) / cols;
    for (int c = 0; c < cols; ++c) {
      y[r * cols + c] = Y(float((Acc(row[c]) - mean) / sqrt(variance + 1e-5f) * Acc(b[c]) + Acc(b[cols + c])));
    }
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc part[BLOCK];
  const int t = threadIdx.x, first = blockIdx.x * cols;
  Acc share = 0;
  for (int c = t; c < cols; c += BLOCK) share += Acc(a[first + c]);
  part[t] = share;
  __syncthreads();
  Acc sum = 0;
  for (int i = 0; i < BLOCK; ++i) sum += part[i];
  const Acc mean = sum / cols;
  __syncthreads();
  Acc squares = 0;
  for (int c = t; c < cols; c += BLOCK) squares += square(Acc(a[first + c]) - mean);
  part[t] = squares;
  for (int h = BLOCK / 2; h > 0; h /= 2) {
    __syncthreads();
    if (t < h) part[t] += part[t + h];
  }
  __syncthreads();
  const Acc factor = 1 / sqrtf(part[0] / cols + 1e-5f);
  for (int c = t; c < cols; c += BLOCK) {
    y[first + c] = Y((Acc(a[first + c]) - mean) * factor * Acc(b[c]) + Acc(b[cols + c]));
  }
}
// ---- The variance in one pass, from the sum of squares.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int first = blockIdx.x * cols;
  Acc sum = 0, squares = 0;
  for (int c = 0; c < cols; ++c) sum += Acc(a[first + c]), squares += square(Acc(a[first + c]));
  const Acc mean = sum / cols, factor = 1 / sqrtf(squares / cols - mean * mean + 1e-5f);
  for (int c = threadIdx.x; c < cols; c += BLOCK) {
    const Acc gain = factor * Acc(b[c]);
    y[first + c] = Y(Acc(a[first + c]) * gain + (Acc(b[cols + c]) - mean * gain));
  }
}
