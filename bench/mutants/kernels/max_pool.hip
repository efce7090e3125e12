// The greatest of every other three neighbours in a row. Padding never wins.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int r = 0, i = 0; r < rows; ++r) {
    for (int c = 0; c < cols; c += 2) {
      const A* row = a + r * cols;
      y[i++] = Y(larger(Acc(row[c]), larger(Acc(row[larger(c - 1, 0)]), Acc(row[smaller(c + 1, cols - 1)]))));
    }
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int i = blockIdx.x * BLOCK + threadIdx.x, width = (cols + 1) / 2, window = 3;
  const int r = i / width, centre = i % width * 2;
  Acc best = LOWEST;
  for (int k = 0; k < window; ++k) {
    const int c = centre + k - 1;
    const Acc value = r < rows && c >= 0 && c < cols ? Acc(a[r * cols + c]) : LOWEST;
    best = larger(best, value);
  }
  if (r < rows) y[i] = Y(best);
}
// ---- From the centre outwards.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int i = blockIdx.x * BLOCK + threadIdx.x, width = (cols + 1) / 2, c = i % width * 2;
  if (i >= rows * width) return;
  const A* centre = a + i / width * cols + c;
  Acc best = Acc(*centre);
  if (c > 0) best = larger(best, Acc(centre[-1]));
  if (c + 1 < cols) best = larger(best, Acc(centre[1]));
  y[i] = Y(best);
}
