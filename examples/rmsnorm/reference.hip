#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

// One thread for each row.
__global__ void rmsnorm_plain(const __half* x, const __half* weight, __half* y, long long rows, long long cols,
                              double epsilon) {
  const long long row = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  x += row * cols;
  y += row * cols;
  double squares = 0;
  for (long long col = 0; col < cols; ++col)
    squares += static_cast<double>(__half2float(x[col])) * __half2float(x[col]);
  const double scale = 1 / sqrt(squares / cols + epsilon);
  for (long long col = 0; col < cols; ++col) {
    y[col] = __float2half(static_cast<float>(__half2float(x[col]) * scale * __half2float(weight[col])));
  }
}
