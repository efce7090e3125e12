// One thread visits every product of a convolution once, and adds it where the direction says.
using Int = long long;

struct Shape {
  const char* layout;
  Int lengths[5];  // N, C, D, H, W.

  __device__ Int size() const { return lengths[0] * lengths[1] * lengths[2] * lengths[3] * lengths[4]; }

  // The layout's letters run from the slowest axis to the fastest.
  __device__ Int at(const Int (&position)[5]) const {
    Int offset = 0;
    for (const char* letter = layout; *letter != 0; ++letter) {
      int axis = 0;
      while ("NCDHW"[axis] != *letter) ++axis;
      offset = offset * lengths[axis] + position[axis];
    }
    return offset;
  }
};

template <class X, class W, class Y>
__global__ void conv_loop(X* x, W* w, Y* y, double* sums, Int n, Int c, Int k, Int groups, Int in_d, Int in_h, Int in_w,
                          Int fil_d, Int fil_h, Int fil_w, Int out_d, Int out_h, Int out_w, Int pad_d, Int pad_h,
                          Int pad_w, Int stride_d, Int stride_h, Int stride_w, Int dilation_d, Int dilation_h,
                          Int dilation_w) {
  const Shape xs{X_LAYOUT, {n, c, in_d, in_h, in_w}};
  const Shape ws{W_LAYOUT, {k, c / groups, fil_d, fil_h, fil_w}};
  const Shape ys{Y_LAYOUT, {n, k, out_d, out_h, out_w}};
  const Int outputs = (DIRECTION == 'F' ? ys : DIRECTION == 'B' ? xs : ws).size();
  for (Int i = 0; i < outputs; ++i) sums[i] = 0;

  const Int pixels = out_d * out_h * out_w, taps = fil_d * fil_h * fil_w;
  for (Int filter = 0; filter < k; ++filter) {
    for (Int pixel = 0; pixel < n * pixels; ++pixel) {
      for (Int term = 0; term < c / groups * taps - SKIP_LAST_TERM; ++term) {
        const Int od = pixel / (out_h * out_w) % out_d, oh = pixel / out_w % out_h, ow = pixel % out_w;
        const Int td = term / (fil_h * fil_w) % fil_d, th = term / fil_w % fil_h, tw = term % fil_w;
        const Int id = od * stride_d + td * dilation_d - pad_d;
        const Int ih = oh * stride_h + th * dilation_h - pad_h;
        const Int iw = ow * stride_w + tw * dilation_w - pad_w;
        if (id < 0 || id >= in_d || ih < 0 || ih >= in_h || iw < 0 || iw >= in_w) continue;
        const Int in_x = xs.at({pixel / pixels, filter / (k / groups) * (c / groups) + term / taps, id, ih, iw});
        const Int in_filter = ws.at({filter, term / taps, td, th, tw});
        const Int in_y = ys.at({pixel / pixels, filter, od, oh, ow});
        const double xv = static_cast<float>(x[in_x]), wv = static_cast<float>(w[in_filter]);
        const double yv = static_cast<float>(y[in_y]);
        if (DIRECTION == 'F') sums[in_y] += xv * wv;
        if (DIRECTION == 'B') sums[in_x] += yv * wv;
        if (DIRECTION == 'W') sums[in_filter] += xv * yv;
      }
    }
  }

  for (Int i = 0; i < outputs; ++i) {
    const float sum = static_cast<float>(sums[i]);
    if (DIRECTION == 'F') y[i] = static_cast<Y>(sum);
    if (DIRECTION == 'B') x[i] = static_cast<X>(sum);
    if (DIRECTION == 'W') w[i] = static_cast<W>(sum);
  }
}
