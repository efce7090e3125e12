// A tiled product of square matrices, with the program that a plain loop compiles and runs for each config.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

__global__ void matmul_plain(const float* a, const float* b, float* c, int n) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + col];
  c[row * n + col] = sum;
}

// A block of SIDE by SIDE threads computes a tile, and each thread ROWS by COLS of its elements.
__global__ void matmul(const float* a, const float* b, float* c, int n) {
  __shared__ float left[DEPTH][SIDE * ROWS + 1];
  __shared__ float right[DEPTH][SIDE * COLS];
  const int top = blockIdx.y * SIDE * ROWS, first = blockIdx.x * SIDE * COLS;
  const int thread = threadIdx.y * SIDE + threadIdx.x;
  float sums[ROWS][COLS] = {};
  for (int start = 0; start < n; start += DEPTH) {
    for (int at = thread; at < SIDE * ROWS * DEPTH; at += SIDE * SIDE)
      left[at % DEPTH][at / DEPTH] = a[(top + at / DEPTH) * n + start + at % DEPTH];
    for (int at = thread; at < SIDE * COLS * DEPTH; at += SIDE * SIDE)
      right[at / (SIDE * COLS)][at % (SIDE * COLS)] = b[(start + at / (SIDE * COLS)) * n + first + at % (SIDE * COLS)];
    __syncthreads();
    for (int k = 0; k < DEPTH; ++k) {
      for (int i = 0; i < ROWS; ++i) {
        for (int j = 0; j < COLS; ++j) sums[i][j] += left[k][threadIdx.y + i * SIDE] * right[k][threadIdx.x + j * SIDE];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < ROWS; ++i) {
    for (int j = 0; j < COLS; ++j) c[(top + threadIdx.y + i * SIDE) * n + first + threadIdx.x + j * SIDE] = sums[i][j];
  }
}

// usage: matmul N. Prints the mean of ten launches, in milliseconds.
int main(int, char** argv) {
  const int n = std::atoi(argv[1]), launches = 10;
  float* all = nullptr;
  cudaMalloc(&all, 3 * sizeof(float) * n * n);
  cudaMemset(all, 0x3C, 3 * sizeof(float) * n * n);
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  const dim3 grid(n / (SIDE * COLS), n / (SIDE * ROWS)), block(SIDE, SIDE);
  for (int launch = 0; launch <= launches; ++launch) {
    if (launch == 1) cudaEventRecord(start);
    matmul<<<grid, block>>>(all, all + n * n, all + 2 * n * n, n);
  }
  cudaEventRecord(stop);
  float time = 0;
  if (cudaEventSynchronize(stop) != cudaSuccess || cudaGetLastError() != cudaSuccess) return 1;
  cudaEventElapsedTime(&time, start, stop);
  std::printf("%.4f\n", time / launches);
}
