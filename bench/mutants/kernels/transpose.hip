// The transpose, through tiles of 8 columns.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int i = 0; i < rows * cols; ++i) y[i % cols * rows + i / cols] = a[i];
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc tile[BLOCK];
  const int t = threadIdx.x, height = BLOCK / 8, across = (cols + 7) / 8;
  const int top = blockIdx.x / across * height, left = blockIdx.x % across * 8;
  int r = top + (t >> 3), c = left + (t & 7);
  if (r < rows && c < cols) tile[t] = Acc(a[r * cols + c]);
  __syncthreads();
  r = top + t % height, c = left + t / height;
  if (r < rows && c < cols) y[c * rows + r] = Y(tile[t % height * 8 + t / height]);
}
// ---- With no tile.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int i = blockIdx.x * BLOCK + threadIdx.x; i < rows * cols; i += gridDim.x * BLOCK) {
    y[i] = a[i % rows * cols + i / rows];
  }
}
