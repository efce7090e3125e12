// Rescales FP8 values, group by group.
#include <cuda_fp8.h>

#include "common.h"

using fp8_t = __nv_fp8_e4m3;

template <typename T>
struct Limits;
template <>
struct Limits<fp8_t> {
  static constexpr float largest = 448.0f;
};

template <typename T, int GROUP>
__global__ void rescale(const T* __restrict__ in, const float* __restrict__ scales, T* __restrict__ out, int64_t size) {
  for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    const float value = static_cast<float>(in[i]) * scales[i / GROUP];
    out[i] = T(fminf(fmaxf(value, -Limits<T>::largest), Limits<T>::largest));
  }
}

int main() {
  fp8_t* values = random_on_device<fp8_t>(1 << 20);
  rescale<fp8_t, 128><<<64, 256>>>(values, random_on_device<float>(1 << 13), values, 1 << 20);
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
