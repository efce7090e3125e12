// Convolution as a tiled matrix product that gathers its operands from the tensors as it goes (see gemm_views.h).
//
// A block computes TILE_M x TILE_N of the result, TILE_K terms at a time, from tiles of A and B in shared memory.
// Each thread sums THREAD_M x THREAD_N of it in FP32 registers. With two STAGES the tiles alternate between two
// buffers, which saves one barrier in each step.
#include "gemm_views.h"

using conv::Gemm;
using conv::Site;

constexpr unsigned threads_m = TILE_M / THREAD_M;
constexpr unsigned threads_n = TILE_N / THREAD_N;
constexpr unsigned threads = threads_m * threads_n;

// The padding spreads a column over the banks of shared memory, and keeps the rows aligned for vector loads.
template <int Length>
struct alignas(16) Tile {
  float at[TILE_K][Length + 4];
};

// Neighbouring threads take elements that are neighbours in global memory. Terms past `terms` are 0.
template <bool AlongTerms, int Length, class Element>
__device__ __forceinline__ void load(Tile<Length>& tile, unsigned thread, unsigned terms, const Element& element) {
  constexpr unsigned inner = AlongTerms ? TILE_K : Length;
  constexpr unsigned outer = AlongTerms ? Length : TILE_K;
  constexpr unsigned across = threads < inner ? threads : inner;
  for (unsigned i = thread % across; i < inner; i += across) {
    for (unsigned o = thread / across; o < outer; o += threads / across) {
      const unsigned term = AlongTerms ? i : o;
      const unsigned place = AlongTerms ? o : i;
      tile.at[term][place] = term < terms ? element(place, term) : 0.0f;
    }
  }
}

__device__ __forceinline__ void multiply(const Tile<TILE_M>& a, const Tile<TILE_N>& b, unsigned row, unsigned column,
                                         float (&sums)[THREAD_M][THREAD_N]) {
  for (int k = 0; k < TILE_K; ++k) {
    const float* from_a = a.at[k] + row;
    const float* from_b = b.at[k] + column;
#pragma unroll
    for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
      for (int j = 0; j < THREAD_N; ++j) sums[i][j] += from_a[i] * from_b[j];
    }
  }
}

__global__ void __launch_bounds__(threads)
    implicit_gemm(conv::X* __restrict__ x, conv::W* __restrict__ w, conv::Y* __restrict__ y) {
  __shared__ Tile<TILE_M> tiles_a[STAGES];
  __shared__ Tile<TILE_N> tiles_b[STAGES];
  __shared__ Site row_sites[TILE_M];
  __shared__ Site term_sites[2][TILE_K];  // This step's and the next one's.

  // The grid's y and z together count the tiles of columns in every slice: a group, or one phase of it.
  constexpr unsigned columns = Gemm::columns;
  constexpr unsigned column_tiles = (columns + TILE_N - 1) / TILE_N;
  // Where z is used, y is at its limit. Multiplying by gridDim.y instead can crash ROCm 5.2's compiler.
  const unsigned position = blockIdx.z * 65535 + blockIdx.y;
  if (position >= column_tiles * Gemm::slices) return;
  const Gemm gemm{x, w, y, position / column_tiles};
  const unsigned rows = gemm.rows(), terms = gemm.terms();
  const unsigned first_row = blockIdx.x * TILE_M, first_column = position % column_tiles * TILE_N;
  if (first_row >= rows) return;

  // Rows and columns past the edge repeat the last one, and are never stored.
  const unsigned thread = threadIdx.x;
  for (unsigned i = thread; i < TILE_M; i += threads) {
    row_sites[i] = gemm.row(first_row + i < rows ? first_row + i : rows - 1);
  }
  const auto find_terms = [&](unsigned step) {
    const unsigned term = step * TILE_K + thread;
    if (thread < TILE_K && term < terms) term_sites[step % 2][thread] = gemm.term(term);
  };
  find_terms(0);
  __syncthreads();

  constexpr bool c_runs_along_columns = Gemm::c_column_stride == 1;
  const unsigned row = (c_runs_along_columns ? thread / threads_n : thread % threads_m) * THREAD_M;
  const unsigned column = (c_runs_along_columns ? thread % threads_n : thread / threads_m) * THREAD_N;
  float sums[THREAD_M][THREAD_N] = {};
  for (unsigned step = 0; step * TILE_K < terms; ++step) {
    const Site* sites = term_sites[step % 2];
    const unsigned terms_left = terms - step * TILE_K;
    load<Gemm::a_runs_along_terms>(tiles_a[step % STAGES], thread, terms_left, [&](unsigned i, unsigned term) {
      return conv::element_of_a(gemm, row_sites[i], sites[term]);
    });
    load<Gemm::b_column_stride != 1>(tiles_b[step % STAGES], thread, terms_left, [&](unsigned j, unsigned term) {
      const bool exists = columns % TILE_N == 0 || first_column + j < columns;
      return conv::element_of_b(gemm, sites[term], exists ? first_column + j : columns - 1);
    });
    find_terms(step + 1);
    __syncthreads();
    multiply(tiles_a[step % STAGES], tiles_b[step % STAGES], row, column, sums);
    if (STAGES == 1) __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
    for (int j = 0; j < THREAD_N; ++j) {
      if (first_row + row + i < rows && first_column + column + j < columns) {
        conv::store_in_c(gemm.c, row_sites[row + i], first_column + column + j, sums[i][j]);
      }
    }
  }
}
