// The least element of each column.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int c = 0; c < cols; ++c) {
    Acc best = Acc(a[c]);
    for (int r = 1; r < rows; ++r) best = smaller(best, Acc(a[r * cols + c]));
    y[c] = Y(best);
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int c = blockIdx.x * BLOCK + threadIdx.x;
  Acc best = HIGHEST;
  if (c < cols) {
    for (int r = 0; r < rows; ++r) best = smaller(best, Acc(a[r * cols + c]));
    y[c] = Y(best);
  }
}
// ---- From the last row up.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int c = blockIdx.x * BLOCK + threadIdx.x;
  if (c >= cols) return;
  Acc best = HIGHEST;
  for (int r = rows - 1; r >= 0; --r) best = smaller(Acc(a[r * cols + c]), best);
  y[c] = Y(best);
}
