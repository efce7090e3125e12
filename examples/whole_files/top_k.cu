// The largest values of each row. Its device code uses the standard library, which no run-time compiler has.
#include <array>
#include <cfloat>
#include <utility>

#include "common.h"

template <std::size_t K>
__device__ void insert(std::array<float, K>& best, float value) {
  for (float& kept : best) {
    const std::pair<float, float> ordered{fmaxf(kept, value), fminf(kept, value)};
    kept = ordered.first;
    value = ordered.second;
  }
}

template <std::size_t K>
__global__ void top_k(const float* in, float* out, int rows, int columns) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  std::array<float, K> best;
  for (float& kept : best) kept = -INFINITY;
  for (int column = 0; column < columns; ++column) insert(best, in[row * columns + column]);
  for (std::size_t k = 0; k < K; ++k) out[row * K + k] = best[k];
}

int main() {
  top_k<4><<<32, 128>>>(random_on_device<float>(4096 * 64), random_on_device<float>(4096 * 4), 4096, 64);
  CHECK(cudaDeviceSynchronize());
}
