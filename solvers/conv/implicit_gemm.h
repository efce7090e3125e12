// One block's tile of a product (see gemm_views.h) that gathers its operands from the tensors as it goes. With two
// STAGES the tiles alternate between two buffers, which saves one barrier in each step.
#pragma once

#include "gemm_views.h"
#include "tiles.h"

namespace conv {

constexpr unsigned column_tiles = (Gemm::columns + TILE_N - 1) / TILE_N;

// Sums `terms` terms from `first_term` on, and stores the tile in `c`, which is laid out like `gemm.c`.
template <class T>
__device__ __forceinline__ void multiply_tile(const Gemm& gemm, unsigned first_row, unsigned first_column,
                                              unsigned first_term, unsigned terms, T* c) {
  __shared__ tiles::Tile<TILE_M> tiles_a[STAGES];
  __shared__ tiles::Tile<TILE_N> tiles_b[STAGES];
  __shared__ Site row_sites[TILE_M];
  __shared__ Site term_sites[2][TILE_K];  // This step's and the next one's.

  // Rows and columns past the edge repeat the last one, and are never stored.
  constexpr unsigned columns = Gemm::columns;
  const unsigned rows = gemm.rows(), thread = threadIdx.x;
  for (unsigned i = thread; i < TILE_M; i += tiles::threads) {
    row_sites[i] = gemm.row(first_row + i < rows ? first_row + i : rows - 1);
  }
  const auto find_terms = [&](unsigned step) {
    const unsigned term = step * TILE_K + thread;
    if (thread < TILE_K && term < terms) term_sites[step % 2][thread] = gemm.term(first_term + term);
  };
  find_terms(0);
  __syncthreads();

  const tiles::Corner corner{thread, Gemm::c_column_stride == 1};
  tiles::Sums sums = {};
  for (unsigned step = 0; step * TILE_K < terms; ++step) {
    const Site* sites = term_sites[step % 2];
    const unsigned terms_left = terms - step * TILE_K;
    tiles::load<Gemm::a_runs_along_terms>(tiles_a[step % STAGES], thread, terms_left, [&](unsigned i, unsigned term) {
      return element_of_a(gemm, row_sites[i], sites[term]);
    });
    tiles::load<Gemm::b_column_stride != 1>(tiles_b[step % STAGES], thread, terms_left, [&](unsigned j, unsigned term) {
      const bool exists = columns % TILE_N == 0 || first_column + j < columns;
      return element_of_b(gemm, sites[term], exists ? first_column + j : columns - 1);
    });
    find_terms(step + 1);
    __syncthreads();
    tiles::multiply(tiles_a[step % STAGES], tiles_b[step % STAGES], corner, sums);
    if (STAGES == 1) __syncthreads();
  }
  tiles::store(sums, corner, rows - first_row, columns - first_column,
               [&](unsigned i, unsigned j, float sum) { store_in_c(c, row_sites[i], first_column + j, sum); });
}

}  // namespace conv
