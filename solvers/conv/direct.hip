// Direct convolution, forward or backward data (see sliding.h).
//
// A block computes TILE_H x TILE_W pixels of CHANNELS channels in one plane of the result. It keeps the part of the
// source under that tile in shared memory, so all the windows that overlap there share one read of each element. The
// sum runs over layers (a channel of the source at one depth of the filter), LAYERS of them in each step. A thread sums
// PIXELS pixels of one column, for all the block's channels.
#include "sliding.h"

namespace conv {

using Planes = Sliding::Planes;
using Rows = Sliding::Rows;
using Columns = Sliding::Columns;

constexpr int threads = TILE_H / PIXELS * TILE_W;
constexpr int layers = Sliding::source_channels * Planes::fil;
constexpr int patch_h = (TILE_H - 1) * Rows::stride + (Rows::fil - 1) * Rows::dilation + 1;
constexpr int patch_w = (TILE_W - 1) * Columns::stride + (Columns::fil - 1) * Columns::dilation + 1;

// Where a block's tile starts in the result.
struct Origin {
  int w, h, channel, d, group, n;

  __device__ explicit Origin(unsigned block)
      : w{take(block, (Columns::out + TILE_W - 1) / TILE_W) * TILE_W},
        h{take(block, (Rows::out + TILE_H - 1) / TILE_H) * TILE_H},
        channel{take(block, (Sliding::result_channels + CHANNELS - 1) / CHANNELS) * CHANNELS},
        d{take(block, Planes::out)},
        group{take(block, groups)},
        n{static_cast<int>(block)} {}
};

struct alignas(16) Stage {
  float weights[LAYERS][Rows::fil][Columns::fil][CHANNELS];
  float patches[LAYERS][patch_h][patch_w];
};

__device__ __forceinline__ void load(Stage& stage, const Sliding& view, const Origin& origin, int first_layer,
                                     unsigned count) {
  // A source with channels last is read along them.
  constexpr bool layers_first = Sliding::SourceLayout::channels_last && layers % LAYERS == 0;
  for (unsigned i = threadIdx.x; i < count * patch_h * patch_w; i += threads) {
    unsigned rest = i;
    int layer = layers_first ? take(rest, LAYERS) : 0;
    const int w = take(rest, patch_w), h = take(rest, patch_h);
    layer += static_cast<int>(rest);
    const int from = (first_layer + layer) / Planes::fil, td = (first_layer + layer) % Planes::fil;
    stage.patches[layer][h][w] = view.read(origin.n, origin.group, from, Planes::input_of(origin.d, td),
                                           Rows::input_of(origin.h, 0) + h, Columns::input_of(origin.w, 0) + w);
  }
  for (unsigned i = threadIdx.x; i < count * Rows::fil * Columns::fil * CHANNELS; i += threads) {
    unsigned rest = i;
    const int j = take(rest, CHANNELS), tw = take(rest, Columns::fil), th = take(rest, Rows::fil);
    const int layer = first_layer + static_cast<int>(rest), to = origin.channel + j;
    const bool exists = Sliding::result_channels % CHANNELS == 0 || to < Sliding::result_channels;
    stage.weights[rest][th][tw][j] =
        exists ? view.weight(origin.group, to, layer / Planes::fil, layer % Planes::fil, th, tw) : 0.0f;
  }
}

__device__ __forceinline__ void accumulate(const Stage& stage, int count, int row, int column,
                                           float (&sums)[PIXELS][CHANNELS]) {
  // Unrolled in full, these loops run out of registers.
#pragma unroll 1
  for (int layer = 0; layer < count; ++layer) {
    const float* window = &stage.patches[layer][row * Rows::stride][column * Columns::stride];
    const float* weights = stage.weights[layer][0][0];
#pragma unroll 3
    for (unsigned tap = 0; tap < Rows::fil * Columns::fil; ++tap, weights += CHANNELS) {
      const float* under =
          window + tap / Columns::fil * Rows::dilation * patch_w + tap % Columns::fil * Columns::dilation;
#pragma unroll
      for (int i = 0; i < PIXELS; ++i) {
#pragma unroll
        for (int j = 0; j < CHANNELS; ++j) sums[i][j] += under[i * Rows::stride * patch_w] * weights[j];
      }
    }
  }
}

}  // namespace conv

__global__ void __launch_bounds__(conv::threads)
    direct(conv::X* __restrict__ x, conv::W* __restrict__ w, conv::Y* __restrict__ y) {
  using namespace conv;
  __shared__ Stage stage;
  const Sliding view{x, w, y};
  const Origin origin{blockIdx.x};
  const int row = threadIdx.x / TILE_W * PIXELS, column = threadIdx.x % TILE_W;

  float sums[PIXELS][CHANNELS] = {};
  for (int first_layer = 0; first_layer < layers; first_layer += LAYERS) {
    const int count = layers - first_layer < LAYERS ? layers - first_layer : LAYERS;
    load(stage, view, origin, first_layer, count);
    __syncthreads();
    accumulate(stage, count, row, column, sums);
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < PIXELS; ++i) {
#pragma unroll
    for (int j = 0; j < CHANNELS; ++j) {
      if (origin.channel + j >= Sliding::result_channels) continue;
      view.write(origin.n, origin.group, origin.channel + j, origin.d, origin.h + row + i, origin.w + column,
                 sums[i][j]);
    }
  }
}
