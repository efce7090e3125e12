// A thread reduces the window of each of its PER_THREAD elements of y. Tensors must have fewer than 2^31 elements.
#include "pool.h"

using namespace pool;

__global__ void __launch_bounds__(BLOCK)
    pool_forward(const T* __restrict__ x, T* __restrict__ y, unsigned size, unsigned inner, POOL_AXIS_PARAMETERS(d),
                 POOL_AXIS_PARAMETERS(h), POOL_AXIS_PARAMETERS(w)) {
  Site<unsigned> site{POOL_AXIS(d), POOL_AXIS(h), POOL_AXIS(w), inner};
  elements::for_each_in_block<BLOCK, PER_THREAD>(size, [&](unsigned at) {
    site.move_to(at, false);
    const Box window = site.window(site.point);
    float result =
        mode == Mode::max ? elements::load(x[site.in_x({window.d.begin, window.h.begin, window.w.begin})]) : 0.0f;
    window.for_each([&](const Point& i) {
      const float value = elements::load(x[site.in_x(i)]);
      result = mode != Mode::max ? result + value : value > result ? value : result;
    });
    elements::store(y[at], mode == Mode::max ? result : result / site.divisor(site.point));
  });
}
