// Stream-K: the steps of all tiles form one stream, which is cut evenly among as many blocks as fill the device, so
// there is no half-empty last wave.
//
// A block finishes the tiles that lie wholly in its stretch. Its parts of the others, at most one at each end, go to
// the workspace, and a second kernel adds them up in order. No block ever waits for another.
#include "tiles.h"

using namespace gemm;
using Position = unsigned long long;  // In the stream.

// Stretches differ in length by at most 1. The grid is small enough that none is empty.
__device__ inline Position start_of(unsigned block, Position length) { return block * length / gridDim.x; }

// A block has two places in the workspace: for the part that opens a tile, and for one that continues a tile.
enum Part : unsigned { opening, continuing };

__device__ inline unsigned offset_in_parts(unsigned block, Part part, unsigned i, unsigned j) {
  return (2 * block + part) * (TILE_M * TILE_N) + (i * THREAD_N + j) * threads + threadIdx.x;
}

__global__ void __launch_bounds__(threads)
    gemm_stream_k(const T* __restrict__ a, const T* __restrict__ b, T* __restrict__ c, float* __restrict__ parts,
                  unsigned m, unsigned n, unsigned k, Position length, float alpha, float beta) {
  const Shape shape{m, n, k};
  const unsigned steps = shape.steps();
  const Position stop = start_of(blockIdx.x + 1, length);
  for (Position at = start_of(blockIdx.x, length); at < stop;) {
    const Tile tile{shape, static_cast<unsigned>(at / steps)};
    const unsigned begin = at % steps;
    const unsigned end = stop - at < steps - begin ? begin + (stop - at) : steps;
    Sums sums = multiply(a, b, shape, tile, begin, end);
    if (end - begin == steps) {
      sums.for_each_in_c(shape, tile, Output{c, alpha, beta});
    } else {
      const Part part = begin == 0 ? opening : continuing;
      sums.for_each([&](float sum, unsigned i, unsigned j) { parts[offset_in_parts(blockIdx.x, part, i, j)] = sum; });
    }
    at += end - begin;
  }
}

// On the same grid. Each block finishes the tile that it opened and left unfinished, if there is one.
__global__ void __launch_bounds__(threads)
    gemm_fix_up(T* __restrict__ c, const float* __restrict__ parts, unsigned m, unsigned n, unsigned k, Position length,
                float alpha, float beta) {
  const Shape shape{m, n, k};
  const unsigned steps = shape.steps();
  const Position stop = start_of(blockIdx.x + 1, length);
  const Position tile_start = stop - stop % steps;
  if (tile_start == stop || tile_start < start_of(blockIdx.x, length)) return;

  Sums sums;
  for (unsigned block = blockIdx.x; start_of(block, length) < tile_start + steps; ++block) {
    const Part part = block == blockIdx.x ? opening : continuing;
    sums.for_each([&](float& sum, unsigned i, unsigned j) { sum += parts[offset_in_parts(block, part, i, j)]; });
  }
  sums.for_each_in_c(shape, Tile{shape, static_cast<unsigned>(stop / steps)}, Output{c, alpha, beta});
}
