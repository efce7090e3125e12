// Winograd's F(2x2, 3x3): a 2x2 patch of the result takes 16 multiplications for each pair of channels, not 36.
//
//   patch = A' [ sum over channels of (G filter G') . (B' window B) ] A        where . is elementwise
//
// Each of the 16 elements is a matrix product of its own, patches by channels. Two kernels write the transformed 4x4
// windows and filters to the workspace, a third multiplies them, and a fourth transforms the products back. All of it
// is in FP32.
#include "matrices.h"
#include "sliding.h"

namespace conv {

constexpr unsigned patches_down = (Sliding::Rows::out + 1) / 2, patches_across = (Sliding::Columns::out + 1) / 2;
constexpr unsigned patches = batch * patches_down * patches_across;

// A thread touches 16 slices at once. The gap keeps them from lying a power of two apart, in one set of a cache.
template <unsigned Rows, unsigned Columns, bool RowMajor>
struct Transformed : Matrices<float, Rows, Columns, RowMajor, SLICE_GAP> {
  static constexpr unsigned size = 16 * groups * (Rows * Columns + SLICE_GAP);

  // The group, row and column of a transforming thread. The group may be past the last.
  static __device__ Cell cell_of_thread() {
    return cell_at<Rows, Columns, RowMajor>(blockIdx.x * blockDim.x + threadIdx.x);
  }
  __device__ float& element(const Cell& cell, int i, int j) const {
    return this->at(cell.slice * 16 + i * 4 + j, cell.row, cell.column);
  }
};

// In the workspace in this order. Each follows the tensor that it comes from or goes to.
using Windows = Transformed<patches, Sliding::source_channels, Sliding::SourceLayout::channels_last>;
using Filters = Transformed<Sliding::source_channels, Sliding::result_channels, direction != Direction::forward>;
using Products = Transformed<patches, Sliding::result_channels, Sliding::ResultLayout::channels_last>;

__device__ inline Windows windows_in(float* workspace) { return {{workspace}}; }
__device__ inline Filters filters_in(float* workspace) { return {{workspace + Windows::size}}; }
__device__ inline Products products_in(float* workspace) { return {{workspace + Windows::size + Filters::size}}; }

struct Patch {
  int w, h, n;  // Of its first pixel in the result.

  __device__ explicit Patch(unsigned index)
      : w{2 * take(index, patches_across)}, h{2 * take(index, patches_down)}, n{static_cast<int>(index)} {}
};

// Element `i` of B' v, of G v and of A' v. `v(j)` is an element of the vector.
template <class Vector>
__device__ __forceinline__ float times_b(int i, const Vector& v) {
  return i == 0 ? v(0) - v(2) : i == 1 ? v(1) + v(2) : i == 2 ? v(2) - v(1) : v(1) - v(3);
}
template <class Vector>
__device__ __forceinline__ float times_g(int i, const Vector& v) {
  return i == 0 ? v(0) : i == 1 ? (v(0) + v(2) + v(1)) / 2 : i == 2 ? (v(0) + v(2) - v(1)) / 2 : v(2);
}
template <class Vector>
__device__ __forceinline__ float times_a(int i, const Vector& v) {
  return i == 0 ? v(0) + v(1) + v(2) : v(1) - v(2) - v(3);
}

template <int Size, class Visit>
__device__ __forceinline__ void for_square(const Visit& visit) {
#pragma unroll
  for (int i = 0; i < Size; ++i) {
#pragma unroll
    for (int j = 0; j < Size; ++j) visit(i, j);
  }
}

}  // namespace conv

__global__ void transform_windows(conv::X* x, conv::Y* y, float* __restrict__ workspace) {
  using namespace conv;
  const Cell cell = Windows::cell_of_thread();
  if (cell.slice >= groups) return;
  const Sliding view{x, nullptr, y};
  const Patch patch{cell.row};
  float window[4][4];
  for_square<4>([&](int i, int j) {
    window[i][j] = view.read(patch.n, cell.slice, cell.column, 0, Sliding::Rows::input_of(patch.h, i),
                             Sliding::Columns::input_of(patch.w, j));
  });
  for_square<4>([&](int i, int j) {
    windows_in(workspace).element(cell, i, j) =
        times_b(i, [&](int r) { return times_b(j, [&](int c) { return window[r][c]; }); });
  });
}

__global__ void transform_filters(conv::W* w, float* __restrict__ workspace) {
  using namespace conv;
  const Cell cell = Filters::cell_of_thread();
  if (cell.slice >= groups) return;
  const Sliding view{nullptr, w, nullptr};
  float filter[3][3];
  for_square<3>([&](int i, int j) { filter[i][j] = view.weight(cell.slice, cell.column, cell.row, 0, i, j); });
  for_square<4>([&](int i, int j) {
    filters_in(workspace).element(cell, i, j) =
        times_g(i, [&](int r) { return times_g(j, [&](int c) { return filter[r][c]; }); });
  });
}

__global__ void __launch_bounds__(tiles::threads) multiply_transforms(float* workspace) {
  conv::multiply_matrices(conv::windows_in(workspace), conv::filters_in(workspace), conv::products_in(workspace));
}

__global__ void transform_products(float* __restrict__ workspace, conv::X* x, conv::Y* y) {
  using namespace conv;
  const Cell cell = Products::cell_of_thread();
  if (cell.slice >= groups) return;
  const Sliding view{x, nullptr, y};
  const Patch patch{cell.row};
  float product[4][4];
  for_square<4>([&](int i, int j) { product[i][j] = products_in(workspace).element(cell, i, j); });
  for_square<2>([&](int i, int j) {
    view.write(patch.n, cell.slice, cell.column, 0, patch.h + i, patch.w + j,
               times_a(i, [&](int r) { return times_a(j, [&](int c) { return product[r][c]; }); }));
  });
}
