// Scaled scores, with -1e9 above the diagonal and in the columns whose byte of b is 0.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int i = 0; i < rows * cols; ++i) y[i] = i % cols > i / cols || !b[i % cols] ? -1e9f : a[i] / sqrtf(48);
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  const int r = i / cols, c = i % cols;
  const Acc scale = 1 / sqrtf(48);
  if (r < rows) {
    const bool is_seen = r >= c && b[c] != 0;
    y[i] = is_seen ? Acc(a[i]) * scale : -1e9f;
  }
}
// ---- The mask is written first.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i >= rows * cols) return;
  y[i] = -1e9f;
  if (i % cols <= i / cols && b[i % cols]) y[i] = a[i] * 0.14433757f;
}
