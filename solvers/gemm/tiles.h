// What the gemm solvers share: one block's work on one TILE_M x TILE_N tile of c. They differ only in how they deal
// tiles and steps out to blocks.
//
// A step copies TILE_K terms of a and b to shared memory, and each thread adds their products to its THREAD_M x
// THREAD_N sums in FP32 registers. Tensors must have fewer than 2^31 elements.
#pragma once

#include "builtin:elements.h"

namespace gemm {

using T = elements::DTYPE;

constexpr unsigned threads_n = TILE_N / THREAD_N;
constexpr unsigned threads = TILE_M / THREAD_M * threads_n;

struct Shape {
  unsigned m, n, k;

  __device__ unsigned steps() const { return (k + TILE_K - 1) / TILE_K; }
};

// Tiles are numbered along the rows of c, one matrix of the batch after another.
struct Tile {
  unsigned column, row, matrix;

  __device__ Tile(const Shape& shape, unsigned index) {
    column = elements::take(index, (shape.n + TILE_N - 1) / TILE_N) * TILE_N;
    row = elements::take(index, (shape.m + TILE_M - 1) / TILE_M) * TILE_M;
    matrix = index;
  }
};

// One step's part of a or b. The padding spreads a column over the banks, and keeps rows aligned for vector loads.
template <unsigned Length>
struct alignas(16) Panel {
  float at[TILE_K][Length + 4];

  // From a matrix of `length` rows of a, or columns of b, with k terms each. What lies outside it is 0.
  // Neighbouring threads read neighbours in global memory.
  template <bool TermsAreAdjacent>
  __device__ __forceinline__ void load(const T* matrix, unsigned length, unsigned k, unsigned first, unsigned step) {
    for (unsigned i = threadIdx.x; i < Length * TILE_K; i += threads) {
      const unsigned term = TermsAreAdjacent ? i % TILE_K : i / Length;
      const unsigned place = TermsAreAdjacent ? i / TILE_K : i % Length;
      const unsigned along = step * TILE_K + term, across = first + place;
      const unsigned offset = TermsAreAdjacent ? across * k + along : along * length + across;
      at[term][place] = along < k && across < length ? elements::load(matrix[offset]) : 0.0f;
    }
  }
};

// One thread's part of a tile.
struct Sums {
  float at[THREAD_M][THREAD_N] = {};

  static __device__ unsigned first_row() { return threadIdx.x / threads_n * THREAD_M; }
  static __device__ unsigned first_column() { return threadIdx.x % threads_n * THREAD_N; }

  // Calls visit(sum, i, j) with each sum and its place in this part.
  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) {
#pragma unroll
    for (unsigned i = 0; i < THREAD_M; ++i) {
#pragma unroll
      for (unsigned j = 0; j < THREAD_N; ++j) visit(at[i][j], i, j);
    }
  }

  // Calls visit(offset in c, sum) with each sum that lies inside c.
  template <class Visit>
  __device__ __forceinline__ void for_each_in_c(const Shape& shape, const Tile& tile, const Visit& visit) {
    const unsigned row = tile.row + first_row(), column = tile.column + first_column();
    for_each([&](float sum, unsigned i, unsigned j) {
      if (row + i < shape.m && column + j < shape.n)
        visit((tile.matrix * shape.m + row + i) * shape.n + column + j, sum);
    });
  }
};

// The sums over the steps [begin, end) of a tile. Every thread of the block must call it.
__device__ __forceinline__ Sums multiply(const T* a, const T* b, const Shape& shape, const Tile& tile, unsigned begin,
                                         unsigned end) {
  __shared__ Panel<TILE_M> panel_a;
  __shared__ Panel<TILE_N> panel_b;
  a += tile.matrix * shape.m * shape.k;
  b += tile.matrix * shape.k * shape.n;
  const unsigned row = Sums::first_row(), column = Sums::first_column();
  Sums sums;
  for (unsigned step = begin; step < end; ++step) {
    panel_a.load<!TRANS_A>(a, shape.m, shape.k, tile.row, step);
    panel_b.load<TRANS_B>(b, shape.n, shape.k, tile.column, step);
    __syncthreads();
    for (unsigned term = 0; term < TILE_K; ++term) {
      const float* from_a = panel_a.at[term] + row;
      const float* from_b = panel_b.at[term] + column;
      sums.for_each([&](float& sum, unsigned i, unsigned j) { sum += from_a[i] * from_b[j]; });
    }
    __syncthreads();
  }
  return sums;
}

struct Output {
  T* c;
  float alpha, beta;

  // With a beta of 0, c may hold anything, NaN included, and is not read.
  __device__ __forceinline__ void operator()(unsigned offset, float sum) const {
    elements::store(c[offset], beta == 0 ? alpha * sum : alpha * sum + beta * elements::load(c[offset]));
  }
};

}  // namespace gemm
