// Backward weights as an implicit GEMM whose long sum over pixels is cut into SPLITS parts, because w alone has too few
// tiles to fill a device. Each part leaves an FP32 copy of w in the workspace, and a second kernel adds the copies in a
// fixed order, so the result is the same in every run.
#include "implicit_gemm.h"

using conv::Gemm;

constexpr unsigned w_size = conv::groups * Gemm::columns * Gemm::taps;

// The grid's x counts the tiles of every group, and its y the parts.
__global__ void __launch_bounds__(tiles::threads)
    sum_parts(conv::X* __restrict__ x, conv::Y* __restrict__ y, float* __restrict__ parts) {
  unsigned tile = blockIdx.x;
  const unsigned first_row = conv::take(tile, (Gemm::taps + TILE_M - 1) / TILE_M) * TILE_M;
  const unsigned first_column = conv::take(tile, conv::column_tiles) * TILE_N;
  const Gemm gemm{x, nullptr, y, tile};

  // Parts are whole steps long, so the last ones may be short, or empty. An empty part stores zeros.
  constexpr unsigned pixels = Gemm::pixels;
  constexpr unsigned share = (pixels + SPLITS * TILE_K - 1) / (SPLITS * TILE_K) * TILE_K;
  const unsigned first_term = blockIdx.y * share;
  const unsigned left = first_term < pixels ? pixels - first_term : 0;
  conv::multiply_tile(gemm, first_row, first_column, first_term, left < share ? left : share,
                      parts + blockIdx.y * w_size);
}

__global__ void add_parts(const float* __restrict__ parts, conv::W* __restrict__ w) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= w_size) return;
  float sum = 0;
#pragma unroll 4
  for (unsigned part = 0; part < SPLITS; ++part) sum += parts[part * w_size + i];
  w[i] = static_cast<conv::W>(sum);
}
