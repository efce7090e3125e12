// Training and backward have one form: take two sums over each feature, then map every element with their help.
// `Pass` holds the arithmetic of each. Tensors must have fewer than 2^31 elements.
#pragma once

#include "bnorm.h"

namespace bnorm {

using elements::load;
using elements::store;

struct Sums {
  float first, second;

  __device__ void operator+=(const Sums& other) {
    first += other.first;
    second += other.second;
  }
};

// For one feature. terms() gives what an element adds to the sums. After finish() has had the totals, map() writes an
// element of `out`, and record(), for one thread to call, writes the feature's own outputs.
template <Direction>
struct Pass;

// The sums are of x less the feature's first sample. That sample lies within the data, so the variance keeps its
// digits however far the mean is from 0, and the sums of different threads still simply add up.
template <>
struct Pass<Direction::training> {
  Operands t;
  unsigned feature;
  float samples, origin, mean = 0, variance = 0, inv_std = 0;  // The mean is from the origin.

  __device__ Pass(const Operands& operands, const View<unsigned>& view, unsigned f)
      : t{operands}, feature{f}, samples(view.samples), origin{load(t.x[f * view.inner])} {}

  __device__ Sums terms(unsigned at) const {
    const float x = load(t.x[at]) - origin;
    return {x, x * x};
  }
  __device__ void finish(const Sums& totals) {
    mean = totals.first / samples;
    variance = fmaxf(totals.second / samples - mean * mean, 0.0f);
    inv_std = rsqrtf(variance + t.epsilon);
  }
  __device__ void map(unsigned at) const {
    store(t.out[at], (load(t.x[at]) - origin - mean) * (inv_std * t.scale[feature]) + t.bias[feature]);
  }
  __device__ void record() const {
    const float unbiased = variance * (samples / fmaxf(samples - 1, 1.0f));
    t.saved_mean[feature] = origin + mean;
    t.saved_inv_std[feature] = inv_std;
    t.running_mean[feature] += t.momentum * (origin + mean - t.running_mean[feature]);
    t.running_var[feature] += t.momentum * (unbiased - t.running_var[feature]);
  }
};

// The sums are the gradients of the bias and the scale.
template <>
struct Pass<Direction::backward> {
  Operands t;
  unsigned feature;
  float share, mean, inv_std;
  Sums gradients{};

  __device__ Pass(const Operands& operands, const View<unsigned>& view, unsigned f)
      : t{operands}, feature{f}, share{1.0f / view.samples}, mean{t.saved_mean[f]}, inv_std{t.saved_inv_std[f]} {}

  __device__ float normalised(unsigned at) const { return (load(t.x[at]) - mean) * inv_std; }
  __device__ Sums terms(unsigned at) const { return {load(t.dy[at]), load(t.dy[at]) * normalised(at)}; }
  __device__ void finish(const Sums& totals) { gradients = totals; }
  __device__ void map(unsigned at) const {
    const float centred = load(t.dy[at]) - gradients.first * share;
    store(t.out[at], t.scale[feature] * inv_std * (centred - normalised(at) * gradients.second * share));
  }
  __device__ void record() const {
    t.dbias[feature] = gradients.first;
    t.dscale[feature] = gradients.second;
  }
};

// A thread's place in a block that takes FEATURES neighbouring features, each with a team of BLOCK / FEATURES threads.
// Neighbouring threads take neighbouring features, which are adjacent in memory when `inner` is 1.
struct Member {
  static constexpr unsigned team = BLOCK / FEATURES;
  View<unsigned> view;
  unsigned rank = threadIdx.x / FEATURES;
  unsigned wanted = blockIdx.x * FEATURES + threadIdx.x % FEATURES;

  // Past the last feature a thread has no samples and writes nothing, but still comes to the barriers.
  __device__ bool is_idle() const { return wanted >= view.features; }
  __device__ bool is_leader() const { return rank == 0 && !is_idle(); }
  __device__ unsigned feature() const { return is_idle() ? 0 : wanted; }

  // Visits the offsets of this thread's samples, where `splits` blocks take turns and this one is number `split`.
  template <class Visit>
  __device__ __forceinline__ void for_each_sample(unsigned split, unsigned splits, const Visit& visit) const {
    if (is_idle()) return;
    // Stepping both coordinates keeps division out of the loop.
    const unsigned first = split * team + rank, step = splits * team;
    const unsigned row = view.features * view.inner, inner_step = step % view.inner;
    const unsigned offset_step = step / view.inner * row + inner_step;
    unsigned offset = view.offset(wanted, first), position = first % view.inner;
    for (unsigned sample = first; sample < view.samples; sample += step) {
      visit(offset);
      offset += offset_step;
      position += inner_step;
      if (position < view.inner) continue;
      position -= view.inner;
      offset += row - view.inner;
    }
  }

  // Gives every thread the total of its team. The whole block must call it, and only once.
  __device__ Sums total(const Sums& own) const {
    __shared__ Sums sums[BLOCK];
    sums[threadIdx.x] = own;
    __syncthreads();
    for (unsigned half = team / 2; half > 0; half /= 2) {
      if (rank < half) sums[threadIdx.x] += sums[threadIdx.x + half * FEATURES];
      __syncthreads();
    }
    return sums[threadIdx.x % FEATURES];
  }
};

}  // namespace bnorm
