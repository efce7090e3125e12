// Convolution by its definition: a thread for each output element, 64-bit offsets, and sums in double precision.
#include "conv.h"

namespace conv {

template <class A, class B>
__device__ double product(A a, B b) {
  return static_cast<double>(static_cast<float>(a)) * static_cast<float>(b);
}

// The position in y whose `tap` reads position `i` of x; negative if there is none.
template <class A>
__device__ int output_of(int i, int tap) {
  const int start = i + A::pad - tap * A::dilation;
  return start >= 0 && start % A::stride == 0 && start / A::stride < A::out ? start / A::stride : -1;
}

__device__ inline void forward_element(const X* x, const W* w, Y* y, Offset index) {
  const int ow = take(index, Width::out), oh = take(index, Height::out), od = take(index, Depth::out);
  const int k = take(index, groups * group_k), n = take(index, batch);
  const int first_c = k / group_k * group_c;
  double sum = 0;
  for (int td = 0; td < Depth::fil; ++td) {
    for (int th = 0; th < Height::fil; ++th) {
      for (int tw = 0; tw < Width::fil; ++tw) {
        const int id = Depth::input_of(od, td), ih = Height::input_of(oh, th), iw = Width::input_of(ow, tw);
        if (!Depth::is_inside(id) || !Height::is_inside(ih) || !Width::is_inside(iw)) continue;
        for (int c = 0; c < group_c; ++c) {
          sum += product(x[XLayout::at(n, first_c + c, id, ih, iw)], w[WLayout::at(k, c, td, th, tw)]);
        }
      }
    }
  }
  y[YLayout::at(n, k, od, oh, ow)] = static_cast<Y>(static_cast<float>(sum));
}

__device__ inline void backward_data_element(X* x, const W* w, const Y* y, Offset index) {
  const int iw = take(index, Width::in), ih = take(index, Height::in), id = take(index, Depth::in);
  const int c = take(index, group_c), group = take(index, groups), n = take(index, batch);
  double sum = 0;
  for (int td = 0; td < Depth::fil; ++td) {
    for (int th = 0; th < Height::fil; ++th) {
      for (int tw = 0; tw < Width::fil; ++tw) {
        const int od = output_of<Depth>(id, td), oh = output_of<Height>(ih, th), ow = output_of<Width>(iw, tw);
        if (od < 0 || oh < 0 || ow < 0) continue;
        for (int k = group * group_k; k < (group + 1) * group_k; ++k) {
          sum += product(y[YLayout::at(n, k, od, oh, ow)], w[WLayout::at(k, c, td, th, tw)]);
        }
      }
    }
  }
  x[XLayout::at(n, group * group_c + c, id, ih, iw)] = static_cast<X>(static_cast<float>(sum));
}

__device__ inline void backward_weights_element(const X* x, W* w, const Y* y, Offset index) {
  const int tw = take(index, Width::fil), th = take(index, Height::fil), td = take(index, Depth::fil);
  const int c = take(index, group_c), k = take(index, groups * group_k);
  const int first_c = k / group_k * group_c;
  double sum = 0;
  for (int n = 0; n < batch; ++n) {
    for (int od = 0; od < Depth::out; ++od) {
      for (int oh = 0; oh < Height::out; ++oh) {
        for (int ow = 0; ow < Width::out; ++ow) {
          const int id = Depth::input_of(od, td), ih = Height::input_of(oh, th), iw = Width::input_of(ow, tw);
          if (!Depth::is_inside(id) || !Height::is_inside(ih) || !Width::is_inside(iw)) continue;
          sum += product(x[XLayout::at(n, first_c + c, id, ih, iw)], y[YLayout::at(n, k, od, oh, ow)]);
        }
      }
    }
  }
  w[WLayout::at(k, c, td, th, tw)] = static_cast<W>(static_cast<float>(sum));
}

}  // namespace conv

__global__ void conv_reference(conv::X* x, conv::W* w, conv::Y* y, long long outputs) {
  const long long threads = static_cast<long long>(gridDim.x) * blockDim.x;
  for (long long i = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x; i < outputs; i += threads) {
    if (conv::direction == conv::Direction::forward) conv::forward_element(x, w, y, i);
    if (conv::direction == conv::Direction::backward_data) conv::backward_data_element(x, w, y, i);
    if (conv::direction == conv::Direction::backward_weights) conv::backward_weights_element(x, w, y, i);
  }
}
