// A gather: each element of dx collects from the windows that hold it, so it needs no atomics and no zeroed output.
// Tensors must have fewer than 2^31 elements.
#include "pool.h"

using namespace pool;

// Whether x[at] is the first largest element of window `o`. Most elements lose after a comparison or two.
__device__ __forceinline__ bool wins(const T* x, unsigned at, const Site<unsigned>& site, const Point& o) {
  const float own = elements::load(x[at]);
  return site.window(o).all_of([&](const Point& i) {
    const unsigned other = site.in_x(i);
    return other < at ? elements::load(x[other]) < own : elements::load(x[other]) <= own;
  });
}

__global__ void __launch_bounds__(BLOCK)
    pool_backward(const T* __restrict__ x, const T* __restrict__ dy, T* __restrict__ dx, unsigned size, unsigned inner,
                  POOL_AXIS_PARAMETERS(d), POOL_AXIS_PARAMETERS(h), POOL_AXIS_PARAMETERS(w)) {
  Site<unsigned> site{POOL_AXIS(d), POOL_AXIS(h), POOL_AXIS(w), inner};
  elements::for_each_in_block<BLOCK, PER_THREAD>(size, [&](unsigned at) {
    site.move_to(at, true);
    const Point& i = site.point;
    float sum = 0;
    Box{site.d.windows_over(i.d), site.h.windows_over(i.h), site.w.windows_over(i.w)}.for_each([&](const Point& o) {
      if (mode != Mode::max) {
        sum += elements::load(dy[site.in_y(o)]) / site.divisor(o);
      } else if (wins(x, at, site, o)) {
        sum += elements::load(dy[site.in_y(o)]);
      }
    });
    elements::store(dx[at], sum);
  });
}
