// A block for each tile of c.
#include "tiles.h"

using namespace gemm;

__global__ void __launch_bounds__(threads)
    gemm_tiled(const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ c, unsigned m, unsigned n, unsigned k,
               float alpha, float beta) {
  const Shape shape{m, n, k};
  const Tile tile{shape, blockIdx.x};
  multiply(a, b, shape, tile, 0, shape.steps()).for_each_in_c(shape, tile, Output{c, alpha, beta});
}
