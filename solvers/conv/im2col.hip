// Forward convolution in two passes. The first copies every window of x into a row of a matrix in the workspace. The
// second multiplies that by w, with no padding to test and no coordinates to work out.
#include "matrices.h"

namespace conv {

constexpr unsigned image_pixels = Depth::out * Height::out * Width::out;
constexpr unsigned pixels = batch * image_pixels;
constexpr unsigned taps = Depth::fil * Height::fil * Width::fil;

// For each group, pixels by terms. The terms are in w's order, so w is a matrix as it stands.
using Windows = Matrices<X, pixels, group_c * taps, XLayout::channels_last>;

struct Filters {
  static constexpr unsigned rows = group_c * taps, columns = group_k;
  static constexpr bool row_major = WLayout::n_stride == 1;
  const W* w;

  __device__ const W& at(unsigned group, unsigned term, unsigned k) const {
    const unsigned filter = group * group_k + k;
    return w[row_major ? term * (groups * group_k) + filter : filter * rows + term];
  }
};

struct Outputs {
  static constexpr unsigned rows = pixels, columns = group_k;
  static constexpr bool row_major = YLayout::channels_last;
  Y* y;

  // In every layout, the rows and planes of an image continue its first row.
  __device__ Y& at(unsigned group, unsigned pixel, unsigned k) const {
    return y[YLayout::at(pixel / image_pixels, group * group_k + k, 0, 0, pixel % image_pixels)];
  }
};

}  // namespace conv

// A thread copies one channel of one window.
__global__ void copy_windows(const conv::X* __restrict__ x, conv::X* __restrict__ workspace) {
  using namespace conv;
  const Cell cell = cell_at<pixels, group_c, Windows::row_major>(blockIdx.x * blockDim.x + threadIdx.x);
  if (cell.slice >= groups) return;
  unsigned pixel = cell.row;
  const int ow = take(pixel, Width::out), oh = take(pixel, Height::out), od = take(pixel, Depth::out);
  const X* image = x + XLayout::at(pixel, cell.slice * group_c + cell.column, 0, 0, 0);
  unsigned term = WLayout::channels_last ? cell.column : cell.column * taps;
  for (int td = 0; td < Depth::fil; ++td) {
    for (int th = 0; th < Height::fil; ++th) {
      for (int tw = 0; tw < Width::fil; ++tw) {
        const int d = Depth::input_of(od, td), h = Height::input_of(oh, th), w = Width::input_of(ow, tw);
        const bool inside = Depth::is_inside(d) && Height::is_inside(h) && Width::is_inside(w);
        Windows{workspace}.at(cell.slice, cell.row, term) =
            inside ? image[XLayout::at(0, 0, d, h, w)] : static_cast<X>(0.0f);
        term += WLayout::channels_last ? group_c : 1;
      }
    }
  }
}

__global__ void __launch_bounds__(tiles::threads)
    multiply_windows(conv::X* __restrict__ workspace, const conv::W* __restrict__ w, conv::Y* __restrict__ y) {
  conv::multiply_matrices(conv::Windows{workspace}, conv::Filters{w}, conv::Outputs{y});
}
