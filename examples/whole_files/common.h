#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#define CHECK(call) check_status((call), __FILE__, __LINE__)

inline void check_status(cudaError_t status, const char* file, int line) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s:%d: %s\n", file, line, cudaGetErrorString(status));
  std::exit(EXIT_FAILURE);
}

static cublasHandle_t handle = NULL;
static std::mt19937 generator(7);

template <class T>
__host__ __device__ constexpr T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}

template <class T>
T* random_on_device(size_t size) {
  std::vector<T> values(size);
  for (T& value : values) value = T(std::uniform_real_distribution<float>{0, 1}(generator));
  T* memory;
  CHECK(cudaMalloc(&memory, size * sizeof(T)));
  CHECK(cudaMemcpy(memory, values.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  return memory;
}
