// Tiled products of matrices that lie in memory. A matrix is any type with `rows`, `columns`, `row_major` (whether a
// row's elements are neighbours in memory) and `at(slice, row, column)`; each slice is a product of its own.
#pragma once

#include "conv.h"
#include "tiles.h"

namespace conv {

struct Cell {
  unsigned slice, row, column;
};

// Which element of a stack of packed matrices lies at `index`.
template <unsigned Rows, unsigned Columns, bool RowMajor>
__device__ Cell cell_at(unsigned index) {
  const unsigned fast = take(index, RowMajor ? Columns : Rows), slow = take(index, RowMajor ? Rows : Columns);
  return {index, RowMajor ? slow : fast, RowMajor ? fast : slow};
}

// A stack of packed matrices with `Gap` unused elements after each, and fewer than 2^31 in all.
template <class T, unsigned Rows, unsigned Columns, bool RowMajor, unsigned Gap = 0>
struct Matrices {
  static constexpr unsigned rows = Rows, columns = Columns, slice_stride = Rows * Columns + Gap;
  static constexpr bool row_major = RowMajor;
  T* data;

  __device__ T& at(unsigned slice, unsigned row, unsigned column) const {
    return data[slice * slice_stride + (RowMajor ? row * Columns + column : column * Rows + row)];
  }
};

template <class T>
__device__ void assign(T& element, float value) {
  element = static_cast<T>(value);
}

// One block's tile of C = A B. The grid's x counts the tiles of every slice.
template <class A, class B, class C>
__device__ __forceinline__ void multiply_matrices(const A& a, const B& b, const C& c) {
  __shared__ tiles::Tile<TILE_M> tile_a;
  __shared__ tiles::Tile<TILE_N> tile_b;

  constexpr unsigned rows = A::rows, terms = A::columns, columns = B::columns;
  const Cell tile = cell_at<(rows + TILE_M - 1) / TILE_M, (columns + TILE_N - 1) / TILE_N, false>(blockIdx.x);
  const unsigned first_row = tile.row * TILE_M, first_column = tile.column * TILE_N, thread = threadIdx.x;
  const tiles::Corner corner{thread, C::row_major};
  tiles::Sums sums = {};
  for (unsigned first_term = 0; first_term < terms; first_term += TILE_K) {
    const unsigned terms_left = terms % TILE_K == 0 ? TILE_K : terms - first_term;
    tiles::load<A::row_major>(tile_a, thread, terms_left, [&](unsigned i, unsigned term) {
      const bool exists = rows % TILE_M == 0 || first_row + i < rows;
      return exists ? static_cast<float>(a.at(tile.slice, first_row + i, first_term + term)) : 0.0f;
    });
    tiles::load<!B::row_major>(tile_b, thread, terms_left, [&](unsigned j, unsigned term) {
      const bool exists = columns % TILE_N == 0 || first_column + j < columns;
      return exists ? static_cast<float>(b.at(tile.slice, first_term + term, first_column + j)) : 0.0f;
    });
    __syncthreads();
    tiles::multiply(tile_a, tile_b, corner, sums);
    __syncthreads();
  }
  tiles::store(sums, corner, rows - first_row, columns - first_column, [&](unsigned i, unsigned j, float sum) {
    assign(c.at(tile.slice, first_row + i, first_column + j), sum);
  });
}

}  // namespace conv
