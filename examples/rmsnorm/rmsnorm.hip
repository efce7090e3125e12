#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cstdint>

// N elements that are moved by one instruction.
template <class T, int N>
struct alignas(sizeof(T) * N) Pack {
  T items[N];
};

__device__ inline float warp_sum(float value) {
  for (int offset = warpSize / 2; offset > 0; offset /= 2) value += __shfl_xor(value, offset);
  return value;
}

// Every thread gets the sum. BLOCK is a multiple of warpSize, which is 32 or 64.
template <int BLOCK>
__device__ float block_sum(float value) {
  __shared__ float of_warp[BLOCK / 32];
  const int lane = threadIdx.x % warpSize;
  value = warp_sum(value);
  if (lane == 0) of_warp[threadIdx.x / warpSize] = value;
  __syncthreads();
  return warp_sum(lane < BLOCK / warpSize ? of_warp[lane] : 0.0f);
}

// y = x / sqrt(mean(x^2) + epsilon) * weight, with one block for each row. VEC divides cols.
template <class T, int BLOCK, int VEC>
__global__ void __launch_bounds__(BLOCK)
    rmsnorm(const T* __restrict__ x, const T* __restrict__ weight, T* __restrict__ y, int cols, float epsilon) {
  const int64_t start = static_cast<int64_t>(blockIdx.x) * cols;
  const auto* in = reinterpret_cast<const Pack<T, VEC>*>(x + start);
  const auto* gains = reinterpret_cast<const Pack<T, VEC>*>(weight);
  auto* out = reinterpret_cast<Pack<T, VEC>*>(y + start);

  float squares = 0.0f;
  for (int i = threadIdx.x; i < cols / VEC; i += BLOCK) {
    const Pack<T, VEC> pack = in[i];
#pragma unroll
    for (int j = 0; j < VEC; ++j) {
      const float value = static_cast<float>(pack.items[j]);
      squares += value * value;
    }
  }
  const float scale = rsqrtf(block_sum<BLOCK>(squares) / cols + epsilon);

  for (int i = threadIdx.x; i < cols / VEC; i += BLOCK) {
    Pack<T, VEC> pack = in[i];
    const Pack<T, VEC> gain = gains[i];
#pragma unroll
    for (int j = 0; j < VEC; ++j) {
      pack.items[j] = static_cast<T>(static_cast<float>(pack.items[j]) * scale * static_cast<float>(gain.items[j]));
    }
    out[i] = pack;
  }
}
