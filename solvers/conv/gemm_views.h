// Each direction of a convolution as a matrix product C = A B, one for each group, whose matrices are never built.
//
//                      rows of A and C         terms of the sum        columns of B and C    A   B   C
//   forward            pixels of y             channels of x, taps     channels of y         x   w   y
//   backward data      pixels of x             channels of y, taps     channels of x         y   w   x
//   backward weights   channels of x, taps     pixels of y             channels of y         x   y   w
//
// An element's offset is the sum of a part from its row and a part from its column, so all division happens once for
// each row and term, and none for each element. Tensors must have fewer than 2^31 elements.
#pragma once

#include "conv.h"

namespace conv {

// What one row, or one term, contributes. Unsigned arithmetic wraps, so a part may be negative.
struct Site {
  unsigned in_a;
  unsigned in_other;  // In C for a row, in B for a term.
  unsigned d, h, w;   // The position in A's tensor.
};

__device__ inline Site make_site(Offset in_a, Offset in_other, int d, int h, int w) {
  return {static_cast<unsigned>(in_a), static_cast<unsigned>(in_other), static_cast<unsigned>(d),
          static_cast<unsigned>(h), static_cast<unsigned>(w)};
}

// What the two directions that slide the filter over x share.
struct Windows {
  static constexpr int pixels = batch * Depth::out * Height::out * Width::out;
  static constexpr int taps = group_c * Depth::fil * Height::fil * Width::fil;
  static constexpr int columns = group_k;
  static constexpr int slices = groups;
  int group;

  __device__ Site pixel(unsigned index) const {
    const int ow = take(index, Width::out), oh = take(index, Height::out), od = take(index, Depth::out);
    const int n = static_cast<int>(index);
    const int d = Depth::input_of(od, 0), h = Height::input_of(oh, 0), w = Width::input_of(ow, 0);
    return make_site(XLayout::at(n, group * group_c, d, h, w), YLayout::at(n, group * group_k, od, oh, ow), d, h, w);
  }

  // Neighbouring indices are neighbours in x.
  __device__ Site tap(unsigned index) const {
    int c = XLayout::channels_last ? take(index, group_c) : 0;
    const int tw = take(index, Width::fil), th = take(index, Height::fil), td = take(index, Depth::fil);
    c += static_cast<int>(index);
    const int d = td * Depth::dilation, h = th * Height::dilation, w = tw * Width::dilation;
    return make_site(XLayout::at(0, c, d, h, w), WLayout::at(group * group_k, c, td, th, tw), d, h, w);
  }

  template <class A>
  static __device__ bool is_inside(unsigned i) {
    constexpr bool always = A::pad == 0 && (A::out - 1) * A::stride + (A::fil - 1) * A::dilation < A::in;
    return always || i < A::in;
  }
};

template <Direction>
struct GemmView;

template <>
struct GemmView<Direction::forward> : Windows {
  static constexpr unsigned b_column_stride = WLayout::n_stride, c_column_stride = YLayout::c_stride;
  static constexpr bool a_runs_along_terms = XLayout::channels_last;
  const X* a;
  const W* b;
  Y* c;

  __device__ GemmView(X* x, W* w, Y* y, unsigned slice) : Windows{static_cast<int>(slice)}, a{x}, b{w}, c{y} {}
  __device__ int rows() const { return pixels; }
  __device__ int terms() const { return taps; }
  __device__ Site row(unsigned index) const { return pixel(index); }
  __device__ Site term(unsigned index) const { return tap(index); }
};

template <>
struct GemmView<Direction::backward_weights> : Windows {
  static constexpr unsigned b_column_stride = YLayout::c_stride, c_column_stride = WLayout::n_stride;
  static constexpr bool a_runs_along_terms = !XLayout::channels_last;
  const X* a;
  const Y* b;
  W* c;

  __device__ GemmView(X* x, W* w, Y* y, unsigned slice) : Windows{static_cast<int>(slice)}, a{x}, b{y}, c{w} {}
  __device__ int rows() const { return taps; }
  __device__ int terms() const { return pixels; }
  __device__ Site row(unsigned index) const { return tap(index); }
  __device__ Site term(unsigned index) const { return pixel(index); }
};

template <int A, int B>
constexpr int gcd = gcd<B, A % B>;
template <int A>
constexpr int gcd<A, 0> = A;

// The positions of x on one axis that leave the same remainder by the stride. The same few taps reach them all, so a
// product for each phase multiplies no zeros. Its j-th position and u-th tap meet at j + output(u) in y.
template <class A>
struct Phase {
  static constexpr int count = A::stride < A::in ? A::stride : A::in;
  static constexpr int tap_step = A::stride / gcd<A::stride, A::dilation>;
  int start;
  int first_tap = 0;
  int taps = 0;

  __device__ explicit Phase(int remainder) : start{remainder} {
    for (int t = 0; t < tap_step && t < A::fil; ++t) {
      if ((start + A::pad - t * A::dilation) % A::stride != 0) continue;
      first_tap = t;
      taps = (A::fil - 1 - t) / tap_step + 1;
    }
  }

  __device__ int positions() const { return (A::in - 1 - start) / A::stride + 1; }
  __device__ int input(int j) const { return start + j * A::stride; }
  __device__ int tap(int u) const { return first_tap + u * tap_step; }
  __device__ int output(int u) const { return (start + A::pad - tap(u) * A::dilation) / A::stride; }
};

template <>
struct GemmView<Direction::backward_data> {
  static constexpr unsigned b_column_stride = WLayout::c_stride, c_column_stride = XLayout::c_stride;
  static constexpr bool a_runs_along_terms = YLayout::channels_last;
  static constexpr int columns = group_c;
  static constexpr int slices = groups * Phase<Depth>::count * Phase<Height>::count * Phase<Width>::count;
  const Y* a;
  const W* b;
  X* c;
  Phase<Width> width;
  Phase<Height> height;
  Phase<Depth> depth;
  int group;

  __device__ GemmView(X* x, W* w, Y* y, unsigned slice)
      : a{y},
        b{w},
        c{x},
        width{take(slice, Phase<Width>::count)},
        height{take(slice, Phase<Height>::count)},
        depth{take(slice, Phase<Depth>::count)},
        group{take(slice, groups)} {}

  __device__ int rows() const { return batch * depth.positions() * height.positions() * width.positions(); }
  __device__ int terms() const { return group_k * depth.taps * height.taps * width.taps; }

  __device__ Site row(unsigned index) const {
    const int w = take(index, width.positions()), h = take(index, height.positions());
    const int d = take(index, depth.positions()), n = static_cast<int>(index);
    return make_site(YLayout::at(n, group * group_k, d, h, w),
                     XLayout::at(n, group * group_c, depth.input(d), height.input(h), width.input(w)), d, h, w);
  }

  __device__ Site term(unsigned index) const {
    int k = YLayout::channels_last ? take(index, group_k) : 0;
    const int uw = take(index, width.taps), uh = take(index, height.taps), ud = take(index, depth.taps);
    k += static_cast<int>(index);
    const int d = depth.output(ud), h = height.output(uh), w = width.output(uw);
    return make_site(YLayout::at(0, k, d, h, w),
                     WLayout::at(group * group_k + k, 0, depth.tap(ud), height.tap(uh), width.tap(uw)), d, h, w);
  }

  template <class A>
  static __device__ bool is_inside(unsigned o) {
    constexpr bool always = A::fil == 1 && A::pad == 0 && A::out * A::stride >= A::in;
    return always || o < A::out;
  }
};

using Gemm = GemmView<direction>;

// For a grid that uses z only once y is at its limit. Multiplying by gridDim.y instead can crash ROCm 5.2's compiler.
__device__ inline unsigned position_in_y_and_z() { return blockIdx.z * 65535 + blockIdx.y; }

// An element of A; 0 in the padding.
__device__ inline float element_of_a(const Gemm& gemm, const Site& row, const Site& term) {
  const bool inside = Gemm::is_inside<Depth>(row.d + term.d) && Gemm::is_inside<Height>(row.h + term.h) &&
                      Gemm::is_inside<Width>(row.w + term.w);
  return inside ? static_cast<float>(gemm.a[row.in_a + term.in_a]) : 0.0f;
}

__device__ inline float element_of_b(const Gemm& gemm, const Site& term, unsigned column) {
  return static_cast<float>(gemm.b[term.in_other + column * Gemm::b_column_stride]);
}

template <class T>
__device__ void store_in_c(T* c, const Site& row, unsigned column, float value) {
  c[row.in_other + column * Gemm::c_column_stride] = static_cast<T>(value);
}

}  // namespace conv
