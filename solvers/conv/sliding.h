// The directions that slide a filter over a source to make a result, under one set of names. Backward data with a
// stride of 1 is a forward pass over y, with the filter mirrored and its two kinds of channel swapped.
#pragma once

#include "conv.h"

namespace conv {

template <Direction>
struct SlidingView;

template <>
struct SlidingView<Direction::forward> {
  using SourceLayout = XLayout;
  using ResultLayout = YLayout;
  using Result = Y;
  template <class A>
  using Along = A;
  static constexpr int source_channels = group_c, result_channels = group_k;  // In each group.
  const X* source;
  const W* filters;
  Y* result;

  __device__ SlidingView(X* x, W* w, Y* y) : source{x}, filters{w}, result{y} {}

  __device__ float weight(int group, int to, int from, int td, int th, int tw) const {
    return static_cast<float>(filters[WLayout::at(group * group_k + to, from, td, th, tw)]);
  }
};

template <>
struct SlidingView<Direction::backward_data> {
  using SourceLayout = YLayout;
  using ResultLayout = XLayout;
  using Result = X;
  template <class A>
  using Along = Axis<A::out, A::fil, A::in, (A::fil - 1) * A::dilation - A::pad, 1, A::dilation>;
  static constexpr int source_channels = group_k, result_channels = group_c;
  const Y* source;
  const W* filters;
  X* result;

  __device__ SlidingView(X* x, W* w, Y* y) : source{y}, filters{w}, result{x} {}

  __device__ float weight(int group, int to, int from, int td, int th, int tw) const {
    return static_cast<float>(filters[WLayout::at(group * group_k + from, to, Depth::fil - 1 - td, Height::fil - 1 - th,
                                                  Width::fil - 1 - tw)]);
  }
};

// Channels count within their group. The `in` of an axis is the source's length, and its `out` the result's.
struct Sliding : SlidingView<direction> {
  using Planes = Along<Depth>;
  using Rows = Along<Height>;
  using Columns = Along<Width>;

  __device__ Sliding(X* x, W* w, Y* y) : SlidingView<direction>{x, w, y} {}

  // 0 in the padding.
  __device__ float read(int n, int group, int from, int d, int h, int w) const {
    if (!Planes::is_inside(d) || !Rows::is_inside(h) || !Columns::is_inside(w)) return 0;
    return static_cast<float>(source[SourceLayout::at(n, group * source_channels + from, d, h, w)]);
  }

  // Does nothing past the last row or column.
  __device__ void write(int n, int group, int to, int d, int h, int w, float value) const {
    if (h >= Rows::out || w >= Columns::out) return;
    result[ResultLayout::at(n, group * result_channels + to, d, h, w)] = static_cast<Result>(value);
  }
};

}  // namespace conv
