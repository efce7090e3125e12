// A kernel that goes wrong on purpose, in the way that FLAW names, to show that the farm survives it.
enum Flaw { none, faults, hangs, miscomputes };

extern "C" __global__ void negate_plain(const float* x, float* y, long n) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  if (i < n) y[i] = -x[i];
}

#ifdef FLAW
extern "C" __global__ void negate(const float* x, float* y, long n) {
  const long i = blockIdx.x * long{BLOCK} + threadIdx.x;
  if (i >= n) return;
  y[i] = FLAW == miscomputes && i == n / 2 ? 2 : -x[i];
  // The address depends on n so that the compiler cannot drop the store.
  if (FLAW == faults) *reinterpret_cast<volatile float*>(8 + (n >> 62)) = 0;
  // The inputs lie in [-1, 1], so this never ends.
  while (FLAW == hangs && *static_cast<const volatile float*>(x) < 2) {
  }
}
#endif
