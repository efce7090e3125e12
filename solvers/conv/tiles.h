// The steps of a tiled matrix product, for a solver with the parameters TILE_M, TILE_N, TILE_K, THREAD_M and THREAD_N.
//
// A block computes TILE_M x TILE_N of the result, TILE_K terms at a time, from tiles of A and B in shared memory.
// Each thread sums THREAD_M x THREAD_N of it in FP32 registers.
#pragma once

#include <hip/hip_runtime.h>

namespace tiles {

constexpr unsigned threads_m = TILE_M / THREAD_M;
constexpr unsigned threads_n = TILE_N / THREAD_N;
constexpr unsigned threads = threads_m * threads_n;

// The padding spreads a column over the banks of shared memory, and keeps the rows aligned for vector loads.
template <int Length>
struct alignas(16) Tile {
  float at[TILE_K][Length + 4];
};

// Fills a tile with element(place, term). Neighbouring threads take elements that are neighbours in global memory.
// Terms past `terms` are 0.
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

// Where a thread's sums start in the block's tile. Neighbouring threads store neighbours in the result.
struct Corner {
  unsigned row, column;

  __device__ Corner(unsigned thread, bool along_columns)
      : row{(along_columns ? thread / threads_n : thread % threads_m) * THREAD_M},
        column{(along_columns ? thread % threads_n : thread / threads_m) * THREAD_N} {}
};

using Sums = float[THREAD_M][THREAD_N];

__device__ __forceinline__ void multiply(const Tile<TILE_M>& a, const Tile<TILE_N>& b, Corner corner, Sums& sums) {
  for (int k = 0; k < TILE_K; ++k) {
    const float* from_a = a.at[k] + corner.row;
    const float* from_b = b.at[k] + corner.column;
#pragma unroll
    for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
      for (int j = 0; j < THREAD_N; ++j) sums[i][j] += from_a[i] * from_b[j];
    }
  }
}

// Calls put(row, column, sum), with places in the block's tile, for the sums within its first `rows` and `columns`.
template <class Put>
__device__ __forceinline__ void store(const Sums& sums, Corner corner, unsigned rows, unsigned columns,
                                      const Put& put) {
#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
    for (int j = 0; j < THREAD_N; ++j) {
      if (corner.row + i < rows && corner.column + j < columns) put(corner.row + i, corner.column + j, sums[i][j]);
    }
  }
}

}  // namespace tiles
