// Convolution as a tiled matrix product whose matrices are never built (see implicit_gemm.h).
#include "implicit_gemm.h"

__global__ void __launch_bounds__(tiles::threads)
    implicit_gemm(conv::X* __restrict__ x, conv::W* __restrict__ w, conv::Y* __restrict__ y) {
  // The grid's y and z together count the tiles of columns in every slice: a group, or one phase of it.
  const unsigned position = conv::position_in_y_and_z();
  if (position >= conv::column_tiles * conv::Gemm::slices) return;
  const conv::Gemm gemm{x, w, y, position / conv::column_tiles};
  const unsigned rows = gemm.rows(), first_row = blockIdx.x * TILE_M;
  if (first_row >= rows) return;
  conv::multiply_tile(gemm, first_row, position % conv::column_tiles * TILE_N, 0, gemm.terms(), gemm.c);
}
