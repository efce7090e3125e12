// SPLITS blocks for each tile of c, each with a share of the steps: for a long sum with too few tiles to fill the
// device. The shares go to FP32 copies of c in the workspace and are added in order, so the result is repeatable.
#include "tiles.h"

using namespace gemm;

__global__ void __launch_bounds__(threads)
    gemm_split_k(const T* __restrict__ a, const T* __restrict__ b, float* __restrict__ shares, unsigned m, unsigned n,
                 unsigned k, unsigned c_size) {
  const Shape shape{m, n, k};
  const Tile tile{shape, blockIdx.x};
  const auto start_of = [&](unsigned long long split) { return static_cast<unsigned>(split * shape.steps() / SPLITS); };
  float* share = shares + blockIdx.y * c_size;
  Sums sums = multiply(a, b, shape, tile, start_of(blockIdx.y), start_of(blockIdx.y + 1));
  sums.for_each_in_c(shape, tile, [&](unsigned offset, float sum) { share[offset] = sum; });
}

__global__ void gemm_add_shares(const float* __restrict__ shares, T* __restrict__ c, unsigned c_size, float alpha,
                                float beta) {
  const unsigned offset = blockIdx.x * blockDim.x + threadIdx.x;
  if (offset >= c_size) return;
  float sum = 0;
  for (unsigned split = 0; split < SPLITS; ++split) sum += shares[split * c_size + offset];
  Output{c, alpha, beta}(offset, sum);
}
