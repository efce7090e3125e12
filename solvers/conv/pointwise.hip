// A 1x1 convolution, forward or backward data. No two windows overlap, so pixels go from global memory straight to
// registers, and only the weights pass through shared memory, TERMS channels of them in each step.
//
// A thread sums CHANNELS channels of PIXELS pixels that lie BLOCK apart. Pixels and channels are the rows and columns
// of gemm_views.h, where a pixel of x that the stride skips belongs to a slice with no terms, and so becomes 0.
#include "gemm_views.h"

using conv::Gemm;

constexpr bool is_forward = conv::direction == conv::Direction::forward;
constexpr unsigned pixel_term_stride = is_forward ? conv::XLayout::c_stride : conv::YLayout::c_stride;
constexpr unsigned weight_term_stride = is_forward ? conv::WLayout::c_stride : conv::WLayout::n_stride;
constexpr unsigned columns = Gemm::columns;

struct alignas(16) Weights {
  float at[TERMS][CHANNELS];
};

// `first` is the offset in w of the first term. Channels past the last are 0.
__device__ __forceinline__ void load(Weights& weights, const Gemm& gemm, unsigned first, unsigned terms,
                                     unsigned first_column) {
  for (unsigned i = threadIdx.x; i < terms * CHANNELS; i += BLOCK) {
    const unsigned term = i / CHANNELS, column = first_column + i % CHANNELS;
    const unsigned offset = first + term * weight_term_stride + column * Gemm::b_column_stride;
    weights.at[term][i % CHANNELS] = column < columns ? static_cast<float>(gemm.b[offset]) : 0.0f;
  }
}

__global__ void __launch_bounds__(BLOCK)
    pointwise(conv::X* __restrict__ x, conv::W* __restrict__ w, conv::Y* __restrict__ y) {
  __shared__ Weights weights;

  // The grid's y and z together count the tiles of channels in every slice.
  constexpr unsigned column_tiles = (columns + CHANNELS - 1) / CHANNELS;
  const unsigned position = conv::position_in_y_and_z();
  if (position >= column_tiles * Gemm::slices) return;
  const Gemm gemm{x, w, y, position / column_tiles};
  const unsigned rows = gemm.rows(), terms = gemm.terms(), first_column = position % column_tiles * CHANNELS;
  const unsigned first_row = blockIdx.x * BLOCK * PIXELS + threadIdx.x;

  // Pixels past the last repeat it, and are never stored.
  conv::Site pixels[PIXELS];
#pragma unroll
  for (int i = 0; i < PIXELS; ++i)
    pixels[i] = gemm.row(first_row + i * BLOCK < rows ? first_row + i * BLOCK : rows - 1);

  float sums[PIXELS][CHANNELS] = {};
  for (unsigned first_term = 0; first_term < terms; first_term += TERMS) {
    const conv::Site first = gemm.term(first_term);
    const unsigned count = terms - first_term < TERMS ? terms - first_term : TERMS;
    load(weights, gemm, first.in_other, count, first_column);
    __syncthreads();
    const auto* channel = gemm.a + first.in_a;
    for (unsigned term = 0; term < count; ++term, channel += pixel_term_stride) {
      const float* from_weights = weights.at[term];
#pragma unroll
      for (int i = 0; i < PIXELS; ++i) {
        const float value = static_cast<float>(channel[pixels[i].in_a]);
#pragma unroll
        for (int j = 0; j < CHANNELS; ++j) sums[i][j] += value * from_weights[j];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < PIXELS; ++i) {
#pragma unroll
    for (int j = 0; j < CHANNELS; ++j) {
      if (first_row + i * BLOCK >= rows || first_column + j >= columns) continue;
      conv::store_in_c(gemm.c, pixels[i], first_column + j, sums[i][j]);
    }
  }
}
