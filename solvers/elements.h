// The element types, by the names that a problem's `dtype` gives them. Arithmetic is in FP32 whatever the type.
#pragma once

#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

namespace elements {

using fp32 = float;
using fp16 = __half;
using bf16 = hip_bfloat16;

template <class T>
__device__ __forceinline__ float load(const T& element) {
  return static_cast<float>(element);
}

template <class T>
__device__ __forceinline__ void store(T& element, float value) {
  element = static_cast<T>(value);
}

// Calls `visit` for this thread's share of [0, count), on a grid of any size. For references.
template <class Visit>
__device__ void for_each_index(long long count, const Visit& visit) {
  const long long threads = static_cast<long long>(gridDim.x) * blockDim.x;
  for (long long i = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x; i < count; i += threads) visit(i);
}

// The same for a grid with a block for every Block * PerThread indices. Neighbouring threads take neighbouring ones.
template <unsigned Block, unsigned PerThread, class Index, class Visit>
__device__ __forceinline__ void for_each_in_block(Index count, const Visit& visit) {
  const Index first = static_cast<Index>(blockIdx.x) * (Block * PerThread) + threadIdx.x;
#pragma unroll
  for (unsigned i = 0; i < PerThread; ++i) {
    if (first + i * Block < count) visit(first + i * Block);
  }
}

// Splits the fastest coordinate, which runs up to `extent`, off a flat index.
template <class Index, class Extent>
__device__ __forceinline__ Extent take(Index& index, Extent extent) {
  const auto coordinate = static_cast<Extent>(index % extent);
  index /= extent;
  return coordinate;
}

}  // namespace elements
