// Pooling by its definition: a thread for each output element, 64-bit offsets, and sums in double precision.
#include "pool.h"

namespace pool {

using elements::load;

// The offset of the first largest element of window `o`.
__device__ inline long long winner_of(const T* x, const Site<long long>& site, const Point& o) {
  long long winner = -1;
  site.window(o).for_each([&](const Point& i) {
    if (winner < 0 || load(x[site.in_x(i)]) > load(x[winner])) winner = site.in_x(i);
  });
  return winner;
}

__device__ inline double forward_element(const T* x, const Site<long long>& site) {
  if (mode == Mode::max) return load(x[winner_of(x, site, site.point)]);
  double sum = 0;
  site.window(site.point).for_each([&](const Point& i) { sum += load(x[site.in_x(i)]); });
  return sum / site.divisor(site.point);
}

__device__ inline double backward_element(const T* x, const T* dy, const Site<long long>& site) {
  const Point& i = site.point;
  double sum = 0;
  Box{site.d.windows_over(i.d), site.h.windows_over(i.h), site.w.windows_over(i.w)}.for_each([&](const Point& o) {
    const double weight = mode == Mode::max ? winner_of(x, site, o) == site.in_x(i) : 1.0 / site.divisor(o);
    sum += weight * load(dy[site.in_y(o)]);
  });
  return sum;
}

}  // namespace pool

__global__ void pool_reference(const pool::T* x, const pool::T* dy, pool::T* out, long long backward, long long size,
                               long long inner, POOL_AXIS_PARAMETERS(d), POOL_AXIS_PARAMETERS(h),
                               POOL_AXIS_PARAMETERS(w)) {
  pool::Site<long long> site{POOL_AXIS(d), POOL_AXIS(h), POOL_AXIS(w), inner};
  elements::for_each_index(size, [&](long long at) {
    site.move_to(at, backward);
    elements::store(out[at], backward ? pool::backward_element(x, dy, site) : pool::forward_element(x, site));
  });
}
