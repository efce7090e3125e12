#include <hip/hip_runtime.h>

// The reference: one thread sums one row.
__global__ void rowsum_plain(const float* x, float* y, long long rows, long long cols) {
  const long long row = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  double sum = 0;
  for (long long col = 0; col < cols; ++col) sum += x[row * cols + col];
  y[row] = static_cast<float>(sum);
}

// A block of BLOCK threads sums one row. Each thread keeps UNROLL loads in flight.
__global__ void rowsum(const float* x, float* y, long long rows, long long cols) {
  __shared__ float partial[BLOCK];
  const float* row = x + blockIdx.x * cols;

  float sums[UNROLL] = {};
  for (long long start = threadIdx.x; start < cols; start += BLOCK * UNROLL) {
#pragma unroll
    for (int i = 0; i < UNROLL; ++i) {
      if (start + i * BLOCK < cols) sums[i] += row[start + i * BLOCK];
    }
  }
  for (int i = 1; i < UNROLL; ++i) sums[0] += sums[i];
  partial[threadIdx.x] = sums[0];

  for (unsigned half = BLOCK / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) y[blockIdx.x] = partial[0];
}
