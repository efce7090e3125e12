// Depthwise convolution, and groups of a few channels. There is too little arithmetic for a matrix product, so these
// kernels only see to it that neighbouring threads touch neighbouring memory, and leave reuse to the cache.
#include "conv.h"

namespace conv {

// PIXELS neighbours in one row of one channel of a tensor.
template <class Layout, int Channels, int Planes, int Rows, int Columns>
struct Strip {
  int channel, w, h, d, n;  // `n` may be past the batch.

  __device__ explicit Strip(unsigned index) {
    if (Layout::channels_last) channel = take(index, Channels);
    w = take(index, (Columns + PIXELS - 1) / PIXELS) * PIXELS;
    h = take(index, Rows);
    d = take(index, Planes);
    if (!Layout::channels_last) channel = take(index, Channels);
    n = static_cast<int>(index);
  }

  template <class T>
  __device__ void store(T* tensor, const float (&sums)[PIXELS]) const {
#pragma unroll
    for (int i = 0; i < PIXELS; ++i) {
      if (w + i < Columns) tensor[Layout::at(n, channel, d, h, w + i)] = static_cast<T>(sums[i]);
    }
  }
};

// The position in y whose `tap` reads position `i` of x; negative if there is none.
template <class A>
__device__ int reader_of(int i, int tap) {
  const int start = i + A::pad - tap * A::dilation;
  return start >= 0 && start % A::stride == 0 && start / A::stride < A::out ? start / A::stride : -1;
}

// Adds up the `sums` of the threads that are a multiple of FILTERS apart. The first FILTERS threads get the totals.
__device__ __forceinline__ void add_across_block(float (&sums)[Width::fil]) {
  __shared__ float shares[Width::fil][BLOCK];
  const unsigned thread = threadIdx.x;
  for (unsigned half = BLOCK / 2; half >= FILTERS; half /= 2) {
    if (thread >= half && thread < 2 * half) {
      for (int tw = 0; tw < Width::fil; ++tw) shares[tw][thread] = sums[tw];
    }
    __syncthreads();
    if (thread < half) {
      for (int tw = 0; tw < Width::fil; ++tw) sums[tw] += shares[tw][thread + half];
    }
  }
}

}  // namespace conv

// A thread sums a strip of y.
template <int Block>
__global__ void __launch_bounds__(Block)
    depthwise_forward(const conv::X* __restrict__ x, const conv::W* __restrict__ w, conv::Y* __restrict__ y) {
  using namespace conv;
  const Strip<YLayout, groups * group_k, Depth::out, Height::out, Width::out> strip{blockIdx.x * Block + threadIdx.x};
  if (strip.n >= batch) return;
  float sums[PIXELS] = {};
  for (unsigned filter_row = 0; filter_row < group_c * Depth::fil * Height::fil; ++filter_row) {
    unsigned c = filter_row;
    const int th = take(c, Height::fil), td = take(c, Depth::fil);
    const int d = Depth::input_of(strip.d, td), h = Height::input_of(strip.h, th);
    if (!Depth::is_inside(d) || !Height::is_inside(h)) continue;
    const X* row = x + XLayout::at(strip.n, strip.channel / group_k * group_c + c, d, h, 0);
    for (int tw = 0; tw < Width::fil; ++tw) {
      const float weight = static_cast<float>(w[WLayout::at(strip.channel, c, td, th, tw)]);
#pragma unroll
      for (int i = 0; i < PIXELS; ++i) {
        const int column = Width::input_of(strip.w + i, tw);
        if (Width::is_inside(column)) sums[i] += weight * static_cast<float>(row[XLayout::at(0, 0, 0, 0, column)]);
      }
    }
  }
  strip.store(y, sums);
}

// A thread sums a strip of x.
template <int Block>
__global__ void __launch_bounds__(Block)
    depthwise_backward_data(conv::X* __restrict__ x, const conv::W* __restrict__ w, const conv::Y* __restrict__ y) {
  using namespace conv;
  const Strip<XLayout, groups * group_c, Depth::in, Height::in, Width::in> strip{blockIdx.x * Block + threadIdx.x};
  if (strip.n >= batch) return;
  float sums[PIXELS] = {};
  for (unsigned filter_row = 0; filter_row < group_k * Depth::fil * Height::fil; ++filter_row) {
    unsigned rest = filter_row;
    const int th = take(rest, Height::fil), td = take(rest, Depth::fil);
    const int k = strip.channel / group_c * group_k + static_cast<int>(rest);
    const int d = reader_of<Depth>(strip.d, td), h = reader_of<Height>(strip.h, th);
    if (d < 0 || h < 0) continue;
    const Y* row = y + YLayout::at(strip.n, k, d, h, 0);
    for (int tw = 0; tw < Width::fil; ++tw) {
      const float weight = static_cast<float>(w[WLayout::at(k, strip.channel % group_c, td, th, tw)]);
#pragma unroll
      for (int i = 0; i < PIXELS; ++i) {
        const int column = reader_of<Width>(strip.w + i, tw);
        if (column >= 0) sums[i] += weight * static_cast<float>(row[YLayout::at(0, 0, 0, 0, column)]);
      }
    }
  }
  strip.store(x, sums);
}

// A block sums the same row of FILTERS filters. The threads of each filter share the pixels of y between them.
template <int Block>
__global__ void __launch_bounds__(Block)
    depthwise_backward_weights(const conv::X* __restrict__ x, conv::W* __restrict__ w, const conv::Y* __restrict__ y) {
  using namespace conv;
  unsigned block = blockIdx.x;
  const int th = take(block, Height::fil), td = take(block, Depth::fil), c = take(block, group_c);
  const int k = block * FILTERS + threadIdx.x % FILTERS;
  const bool exists = k < groups * group_k;
  constexpr unsigned pixels = batch * Depth::out * Height::out * Width::out;

  float sums[Width::fil] = {};
  for (unsigned pixel = threadIdx.x / FILTERS; exists && pixel < pixels; pixel += Block / FILTERS) {
    unsigned n = pixel;
    const int ow = take(n, Width::out), oh = take(n, Height::out), od = take(n, Depth::out);
    const int d = Depth::input_of(od, td), h = Height::input_of(oh, th);
    if (!Depth::is_inside(d) || !Height::is_inside(h)) continue;
    const X* row = x + XLayout::at(n, k / group_k * group_c + c, d, h, 0);
    const float gradient = static_cast<float>(y[YLayout::at(n, k, od, oh, ow)]);
#pragma unroll
    for (int tw = 0; tw < Width::fil; ++tw) {
      const int column = Width::input_of(ow, tw);
      if (Width::is_inside(column)) sums[tw] += gradient * static_cast<float>(row[XLayout::at(0, 0, 0, 0, column)]);
    }
  }
  add_across_block(sums);
  if (!exists || threadIdx.x >= FILTERS) return;
  for (int tw = 0; tw < Width::fil; ++tw) w[WLayout::at(k, c, td, th, tw)] = static_cast<W>(sums[tw]);
}
