// The geometry of pooling. A solver outside this folder includes "builtin:pool/pool.h".
#pragma once

#include "builtin:elements.h"

namespace pool {

using T = elements::DTYPE;

// avg divides by the elements of the window that lie inside x, and avg_in by all of them.
enum class Mode { max, avg, avg_in };
constexpr Mode mode = Mode::MODE;

struct Range {
  int begin, end;
};

struct Axis {
  int in, win, pad, stride, out;

  // The positions of x in window `o`; never none.
  __device__ Range window(int o) const {
    const int start = o * stride - pad;
    return {start > 0 ? start : 0, start + win < in ? start + win : in};
  }
  // The windows that hold position `i` of x.
  __device__ Range windows_over(int i) const {
    const int last = (i + pad) / stride;
    return {i + pad < win ? 0 : (i + pad - win) / stride + 1, last < out ? last + 1 : out};
  }
  __device__ int divisor(int o) const { return mode == Mode::avg_in ? win : window(o).end - window(o).begin; }
};

struct Point {
  int d, h, w;
};

struct Box {
  Range d, h, w;

  // In the order that breaks ties. Stops, and returns false, as soon as `holds` does.
  template <class Holds>
  __device__ __forceinline__ bool all_of(const Holds& holds) const {
    for (int i = d.begin; i < d.end; ++i) {
      for (int j = h.begin; j < h.end; ++j) {
        for (int k = w.begin; k < w.end; ++k) {
          if (!holds(Point{i, j, k})) return false;
        }
      }
    }
    return true;
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(const Visit& visit) const {
    all_of([&](const Point& point) {
      visit(point);
      return true;
    });
  }
};

// One element of x or y, both seen as outer x d x h x w x inner, and the offsets of the others in its image and
// channel.
template <class Index>
struct Site {
  Axis d, h, w;
  Index inner, outer = 0, lane = 0;
  Point point{};

  __device__ void move_to(Index offset, bool in_x) {
    lane = elements::take(offset, inner);
    point.w = elements::take(offset, in_x ? w.in : w.out);
    point.h = elements::take(offset, in_x ? h.in : h.out);
    point.d = elements::take(offset, in_x ? d.in : d.out);
    outer = offset;
  }

  __device__ Index in_x(const Point& p) const {
    return (((outer * d.in + p.d) * h.in + p.h) * w.in + p.w) * inner + lane;
  }
  __device__ Index in_y(const Point& p) const {
    return (((outer * d.out + p.d) * h.out + p.h) * w.out + p.w) * inner + lane;
  }
  __device__ Box window(const Point& o) const { return {d.window(o.d), h.window(o.h), w.window(o.w)}; }
  __device__ float divisor(const Point& o) const {
    return static_cast<float>(d.divisor(o.d)) * h.divisor(o.h) * w.divisor(o.w);
  }
};

}  // namespace pool

// A manifest passes only pointers and numbers. These spell out an axis as parameters, and gather it again.
#define POOL_AXIS_PARAMETERS(a) int in_##a, int win_##a, int pad_##a, int stride_##a, int out_##a
#define POOL_AXIS(a) (pool::Axis{in_##a, win_##a, pad_##a, stride_##a, out_##a})
