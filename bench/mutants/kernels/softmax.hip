// The softmax of each row.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int r = 0; r < rows; ++r) {
    Acc top = LOWEST;
    double sum = 0;
    for (int c = 0; c < cols; ++c) top = larger(top, Acc(a[r * cols + c]));
    for (int c = 0; c < cols; ++c) sum += exp(double(Acc(a[r * cols + c])) - top);
    for (int c = 0; c < cols; ++c) y[r * cols + c] = Y(float(exp(double(Acc(a[r * cols + c])) - top) / sum));
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc part[BLOCK];
  const int t = threadIdx.x, first = blockIdx.x * cols;
  Acc top = LOWEST;
  for (int c = t; c < cols; c += BLOCK) top = larger(top, Acc(a[first + c]));
  part[t] = top;
  __syncthreads();
  for (int i = 0; i < BLOCK; ++i) top = larger(top, part[i]);
  __syncthreads();
  Acc share = 0;
  for (int c = t; c < cols; c += BLOCK) share += expf(Acc(a[first + c]) - top);
  part[t] = share;
  __syncthreads();
  Acc sum = 0;
  for (int i = 0; i < BLOCK; ++i) sum += part[i];
  for (int c = t; c < cols; c += BLOCK) y[first + c] = Y(expf(Acc(a[first + c]) - top) / sum);
}
// ---- In one pass, which rescales the sum as the maximum grows, and with powers of two.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc top, sum;
  const int first = blockIdx.x * cols;
  if (threadIdx.x == 0) {
    top = LOWEST, sum = 0;
    for (int c = 0; c < cols; ++c) {
      const Acc x = Acc(a[first + c]), next = larger(top, x);
      sum = sum * exp2f((top - next) * 1.442695041f) + exp2f((x - next) * 1.442695041f);
      top = next;
    }
  }
  __syncthreads();
  for (int c = threadIdx.x; c < cols; c += BLOCK) {
    y[first + c] = Y(exp2f((Acc(a[first + c]) - top) * 1.442695041f) * (1 / sum));
  }
}
