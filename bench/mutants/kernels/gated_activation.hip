// SiLU of a, times b clipped to 6 on both sides, plus a leak of a's magnitude.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int i = 0; i < cols; ++i) {
    const double x = Acc(a[i]), gate = larger(smaller(Acc(b[i]), 6.0f), -6.0f);
    y[i] = Y(float(x / (1 + exp(-x)) * gate + 0.125 * magnitude(x)));
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  const Acc clip = 6;
  if (i < cols) {
    const Acc x = Acc(a[i]);
    const Acc gate = larger(smaller(Acc(b[i]), clip), -clip);
    const Acc leak = magnitude(x) / 8;
    y[i] = Y(x / (1 + expf(-x)) * gate + leak);
  }
}
// ---- The logistic function by way of tanh.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i >= cols) return;
  const Acc x = Acc(a[i]), gate = smaller(larger(Acc(b[i]), -6.0f), 6.0f);
  y[i] = Y(x * (0.5f + 0.5f * tanhf(0.5f * x)) * gate + (x < 0 ? -x : x) * 0.125f);
}
