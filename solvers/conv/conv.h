// The problem's shape as types and constants. A solver outside this folder includes "builtin:conv/conv.h".
#pragma once

#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

namespace conv {

using X = CONV_X_TYPE;
using W = CONV_W_TYPE;
using Y = CONV_Y_TYPE;
using Offset = long long;

enum class Direction { forward, backward_data, backward_weights };
constexpr Direction direction = Direction::CONV_DIRECTION;

constexpr int batch = CONV_N;
constexpr int groups = CONV_GROUPS;
constexpr int group_c = CONV_GROUP_C;  // Channels of x in each group.
constexpr int group_k = CONV_GROUP_K;  // Channels of y in each group.

template <int In, int Fil, int Out, int Pad, int Stride, int Dilation>
struct Axis {
  static constexpr int in = In, fil = Fil, out = Out, pad = Pad, stride = Stride, dilation = Dilation;

  // The position in x that `tap` of the filter reads for position `o` of y. It may lie outside x, even with no padding.
  static __device__ int input_of(int o, int tap) { return o * stride - pad + tap * dilation; }
  static __device__ bool is_inside(int i) { return i >= 0 && i < in; }
};

using Depth = Axis<CONV_IN_D, CONV_FIL_D, CONV_OUT_D, CONV_PAD_D, CONV_STRIDE_D, CONV_DILATION_D>;
using Height = Axis<CONV_IN_H, CONV_FIL_H, CONV_OUT_H, CONV_PAD_H, CONV_STRIDE_H, CONV_DILATION_H>;
using Width = Axis<CONV_IN_W, CONV_FIL_W, CONV_OUT_W, CONV_PAD_W, CONV_STRIDE_W, CONV_DILATION_W>;

template <Offset AlongN, Offset AlongC, Offset AlongD, Offset AlongH, Offset AlongW>
struct Layout {
  static constexpr Offset n_stride = AlongN, c_stride = AlongC;
  static constexpr bool channels_last = AlongC < AlongW;

  static __device__ Offset at(int n, int c, int d, int h, int w) {
    return n * AlongN + c * AlongC + d * AlongD + h * AlongH + w * AlongW;
  }
};

// In w, `n` is the filter and `c` the channel within its group.
using XLayout = Layout<CONV_X_STRIDE_N, CONV_X_STRIDE_C, CONV_X_STRIDE_D, CONV_X_STRIDE_H, CONV_X_STRIDE_W>;
using WLayout = Layout<CONV_W_STRIDE_N, CONV_W_STRIDE_C, CONV_W_STRIDE_D, CONV_W_STRIDE_H, CONV_W_STRIDE_W>;
using YLayout = Layout<CONV_Y_STRIDE_N, CONV_Y_STRIDE_C, CONV_Y_STRIDE_D, CONV_Y_STRIDE_H, CONV_Y_STRIDE_W>;

// Splits the fastest coordinate, which runs up to `extent`, off a flat index.
template <class Index>
__device__ int take(Index& index, int extent) {
  const int coordinate = static_cast<int>(index % extent);
  index /= extent;
  return coordinate;
}

}  // namespace conv
