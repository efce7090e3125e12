// Any convolution from one binary for each mix of types: the shape comes as arguments. A thread sums one pixel or tap
// of a few channels of the result in FP32, with 64-bit offsets. It shares no code with the reference.
//
// On each axis, position i of x, tap t of w and position o of y meet where i = o * stride - pad + t * dilation. With
// one of the three fixed by the result, the other two advance in even steps, so the sums need no test for padding.
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

namespace naive {

using Offset = long long;

// In the order of the manifest's `direction` argument.
enum class Direction { forward, backward_data, backward_weights };

// One loop of a sum of products: `count` pairs of elements of two tensors.
struct Run {
  int count;
  Offset a, a_step, b, b_step;
};

// How far one step along a dimension goes in each tensor.
struct Steps {
  Offset x, w, y;
};

struct Axis {
  int in, fil, out, pad, stride, dilation;
  Steps steps;

  // The j in [0, count) for which start + j * step lies in x, which with `other` + j * `other_step` make a run.
  __device__ Run within_x(int start, int step, int count, Offset other_step) const {
    const int first = start >= 0 ? 0 : (-start - 1) / step + 1;
    if (start + (count - 1) * step >= in) count = start < in ? (in - 1 - start) / step + 1 : 0;
    return {count - first, (start + Offset{first} * step) * steps.x, step * steps.x, first * other_step, other_step};
  }

  // Over x and w, over y and w, and over x and y.
  __device__ Run for_output(int o) const { return within_x(o * stride - pad, dilation, fil, steps.w); }
  __device__ Run for_input(int i) const {
    Run run{};
    for (int t = 0, start = i + pad; t < fil && start >= 0; ++t, start -= dilation) {
      const int o = stride == 1 ? start : start / stride;
      if (o * stride != start || o >= out) continue;
      if (run.count == 0) run = {0, o * steps.y, 0, t * steps.w, 0};
      if (run.count == 1) run = {1, run.a, o * steps.y - run.a, run.b, t * steps.w - run.b};
      ++run.count;
    }
    return run;
  }
  __device__ Run for_tap(int t) const { return within_x(t * dilation - pad, stride, out, steps.y); }
};

// Up to LANES neighbouring channels of one group of the result. They read the same elements of the first operand.
struct Lanes {
  int first, count;
  Offset in_b[LANES];  // Lanes past `count` repeat the first, and are never stored.
  float sums[LANES] = {};

  __device__ Lanes(int bundle, int channels, Offset b_step) : first{bundle * LANES}, count{channels - first} {
#pragma unroll
    for (int j = 0; j < LANES; ++j) in_b[j] = j < count ? j * b_step : 0;
  }

  template <class A, class B>
  __device__ __forceinline__ void add(const A* a, const B* b) {
#pragma unroll
    for (int j = 0; j < LANES; ++j) sums[j] += static_cast<float>(*a) * static_cast<float>(b[in_b[j]]);
  }

  // Nested loops, the outermost first.
  template <class A, class B, class... Runs>
  __device__ __forceinline__ void add(const A* a, const B* b, const Run& run, const Runs&... inner) {
    Offset at_a = run.a, at_b = run.b;
    for (int i = 0; i < run.count; ++i, at_a += run.a_step, at_b += run.b_step) add(a + at_a, b + at_b, inner...);
  }

  template <class T>
  __device__ __forceinline__ void store(T* result, Offset step) const {
#pragma unroll
    for (int j = 0; j < LANES; ++j) {
      if (j < count) result[j * step] = static_cast<T>(sums[j]);
    }
  }
};

__device__ inline int bundles(int channels) { return (channels - 1) / LANES + 1; }

// Splits the fastest coordinate off a flat index. Division in 64 bits is several times slower than in 32.
__device__ __forceinline__ int take(Offset& index, int extent) {
  if (extent == 1) return 0;
  const Offset rest = index >> 32 == 0 ? static_cast<unsigned>(index) / static_cast<unsigned>(extent) : index / extent;
  const int coordinate = static_cast<int>(index - rest * extent);
  index = rest;
  return coordinate;
}

struct Shape {
  int batch, groups, group_c, group_k;
  Steps images;    // In w, from one filter to the next.
  Steps channels;  // In w, within a group.
  Axis d, h, w;
};

template <class X, class W, class Y>
__device__ __forceinline__ void forward(const Shape& s, const X* x, const W* w, Y* y, Offset index) {
  const int ow = take(index, s.w.out), oh = take(index, s.h.out), od = take(index, s.d.out);
  Lanes lanes{take(index, bundles(s.group_k)), s.group_k, s.images.w};
  const int group = take(index, s.groups), k = group * s.group_k + lanes.first;
  const Run channels{s.group_c, index * s.images.x + group * s.group_c * s.channels.x, s.channels.x, k * s.images.w,
                     s.channels.w};
  lanes.add(x, w, s.d.for_output(od), s.h.for_output(oh), s.w.for_output(ow), channels);
  lanes.store(y + index * s.images.y + k * s.channels.y + od * s.d.steps.y + oh * s.h.steps.y + ow * s.w.steps.y,
              s.channels.y);
}

template <class X, class W, class Y>
__device__ __forceinline__ void backward_data(const Shape& s, X* x, const W* w, const Y* y, Offset index) {
  const int iw = take(index, s.w.in), ih = take(index, s.h.in), id = take(index, s.d.in);
  Lanes lanes{take(index, bundles(s.group_c)), s.group_c, s.channels.w};
  const int group = take(index, s.groups), c = group * s.group_c + lanes.first, first_k = group * s.group_k;
  const Run filters{s.group_k, index * s.images.y + first_k * s.channels.y, s.channels.y,
                    first_k * s.images.w + lanes.first * s.channels.w, s.images.w};
  lanes.add(y, w, s.d.for_input(id), s.h.for_input(ih), s.w.for_input(iw), filters);
  lanes.store(x + index * s.images.x + c * s.channels.x + id * s.d.steps.x + ih * s.h.steps.x + iw * s.w.steps.x,
              s.channels.x);
}

template <class X, class W, class Y>
__device__ __forceinline__ void backward_weights(const Shape& s, const X* x, W* w, const Y* y, Offset index) {
  const int tw = take(index, s.w.fil), th = take(index, s.h.fil), td = take(index, s.d.fil), c = take(index, s.group_c);
  Lanes lanes{take(index, bundles(s.group_k)), s.group_k, s.channels.y};
  const int group = static_cast<int>(index), k = group * s.group_k + lanes.first;
  const Run images{s.batch, (group * s.group_c + c) * s.channels.x, s.images.x, k * s.channels.y, s.images.y};
  lanes.add(x, y, images, s.d.for_tap(td), s.h.for_tap(th), s.w.for_tap(tw));
  lanes.store(w + k * s.images.w + c * s.channels.w + td * s.d.steps.w + th * s.h.steps.w + tw * s.w.steps.w,
              s.images.w);
}

}  // namespace naive

// clang-format off
__global__ void __launch_bounds__(256) conv_naive(
    X_TYPE* x, W_TYPE* w, Y_TYPE* y, int direction, long long jobs, int batch, int groups, int group_c, int group_k,
    long long x_n, long long w_n, long long y_n, long long x_c, long long w_c, long long y_c,
    int in_d, int fil_d, int out_d, int pad_d, int stride_d, int dilation_d,
    long long x_d, long long w_d, long long y_d,
    int in_h, int fil_h, int out_h, int pad_h, int stride_h, int dilation_h,
    long long x_h, long long w_h, long long y_h,
    int in_w, int fil_w, int out_w, int pad_w, int stride_w, int dilation_w,
    long long x_w, long long w_w, long long y_w) {
  using namespace naive;
  const Shape shape{batch, groups, group_c, group_k, {x_n, w_n, y_n}, {x_c, w_c, y_c},
                    {in_d, fil_d, out_d, pad_d, stride_d, dilation_d, {x_d, w_d, y_d}},
                    {in_h, fil_h, out_h, pad_h, stride_h, dilation_h, {x_h, w_h, y_h}},
                    {in_w, fil_w, out_w, pad_w, stride_w, dilation_w, {x_w, w_w, y_w}}};
  // clang-format on
  const Offset threads = static_cast<Offset>(gridDim.x) * blockDim.x;
  for (Offset i = static_cast<Offset>(blockIdx.x) * blockDim.x + threadIdx.x; i < jobs; i += threads) {
    switch (static_cast<Direction>(direction)) {
      case Direction::forward: forward(shape, x, w, y, i); break;
      case Direction::backward_data: backward_data(shape, x, w, y, i); break;
      case Direction::backward_weights: backward_weights(shape, x, w, y, i); break;
    }
  }
}
