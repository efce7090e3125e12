// A matrix of 8-bit weights in blocks, each with a scale, times a vector of bytes.
#include <cuda_fp16.h>
#include <stdint.h>

#include "common.h"

#define WARP_SIZE 32
#define BLOCK_VALUES 32
#ifndef ROWS
#define ROWS 4
#endif

typedef struct {
  int8_t values[BLOCK_VALUES];
} block_q8;
static_assert(sizeof(block_q8) == BLOCK_VALUES, "a block has no padding");

static __device__ __forceinline__ float warp_sum(float x) {
#pragma unroll
  for (int offset = WARP_SIZE / 2; offset > 0; offset >>= 1) x += __shfl_xor_sync(0xffffffff, x, offset, WARP_SIZE);
  return x;
}

static __device__ __forceinline__ int dot(const block_q8& a, const block_q8& b) {
  int sum = 0;
  for (int i = 0; i < BLOCK_VALUES / 4; ++i) sum = __dp4a(((const int*)a.values)[i], ((const int*)b.values)[i], sum);
  return sum;
}

__launch_bounds__(ROWS * WARP_SIZE, 1) static __global__
    void gemv_q8(const void* __restrict__ weights, const half* __restrict__ scales, const void* __restrict__ x,
                 float* __restrict__ y, const int rows, const int blocks) {
  const int row = blockIdx.x * ROWS + threadIdx.y;
  float sum = 0.0f;
  for (int i = threadIdx.x; row < rows && i < blocks; i += WARP_SIZE) {
    const int at = row * blocks + i;
    sum += __half2float(scales[at]) * dot(((const block_q8*)weights)[at], ((const block_q8*)x)[i]);
  }
  sum = warp_sum(sum);
  if (threadIdx.x == 0 && row < rows) y[row] = sum;
}

static void gemv_q8_cuda(const void* weights, const half* scales, const void* x, float* y, int rows, int columns,
                         cudaStream_t stream) {
  const dim3 block(WARP_SIZE, ROWS);
  gemv_q8<<<ceil_div(rows, ROWS), block, 0, stream>>>(weights, scales, x, y, rows, columns / BLOCK_VALUES);
  CHECK(cudaGetLastError());
}

int main() {
  gemv_q8_cuda(random_on_device<int8_t>(1 << 20), random_on_device<half>(1 << 15), random_on_device<int8_t>(1024),
               random_on_device<float>(1024), 1024, 1024, nullptr);
  CHECK(cudaDeviceSynchronize());
}
