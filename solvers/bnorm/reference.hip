// Batch normalisation by its definition: a thread for each feature, 64-bit offsets, and double precision.
#include "bnorm.h"

namespace bnorm {

using elements::load;
using elements::store;

struct Feature {
  View<long long> view;
  long long index;

  template <class Visit>
  __device__ void for_each(const Visit& visit) const {
    for (long long outer = 0; outer < view.samples / view.inner; ++outer) {
      for (long long i = 0; i < view.inner; ++i) visit((outer * view.features + index) * view.inner + i);
    }
  }

  template <class Term>
  __device__ double sum(const Term& term) const {
    double total = 0;
    for_each([&](long long at) { total += term(at); });
    return total;
  }
};

__device__ inline void normalise(const Operands& t, const Feature& feature, double mean, double variance) {
  const double factor = t.scale[feature.index] / sqrt(variance + t.epsilon), bias = t.bias[feature.index];
  feature.for_each([&](long long at) { store(t.out[at], (load(t.x[at]) - mean) * factor + bias); });
}

__device__ inline void train(const Operands& t, const Feature& feature) {
  const long long f = feature.index, samples = feature.view.samples;
  const double mean = feature.sum([&](long long at) { return load(t.x[at]); }) / samples;
  const double squares = feature.sum([&](long long at) { return (load(t.x[at]) - mean) * (load(t.x[at]) - mean); });
  normalise(t, feature, mean, squares / samples);
  t.saved_mean[f] = mean;
  t.saved_inv_std[f] = 1 / sqrt(squares / samples + t.epsilon);
  t.running_mean[f] += t.momentum * (mean - t.running_mean[f]);
  t.running_var[f] += t.momentum * (squares / (samples > 1 ? samples - 1 : 1) - t.running_var[f]);
}

__device__ inline void go_backward(const Operands& t, const Feature& feature) {
  const long long f = feature.index, samples = feature.view.samples;
  const double mean = t.saved_mean[f], inv_std = t.saved_inv_std[f];
  const auto normalised = [&](long long at) { return (load(t.x[at]) - mean) * inv_std; };
  const double dbias = feature.sum([&](long long at) { return load(t.dy[at]); });
  const double dscale = feature.sum([&](long long at) { return load(t.dy[at]) * normalised(at); });
  feature.for_each([&](long long at) {
    store(t.out[at], t.scale[f] * inv_std * (load(t.dy[at]) - (dbias + normalised(at) * dscale) / samples));
  });
  t.dbias[f] = dbias;
  t.dscale[f] = dscale;
}

}  // namespace bnorm

__global__ void bnorm_reference(BNORM_PARAMETERS, long long features, long long inner, long long samples) {
  using namespace bnorm;
  elements::for_each_index(features, [&](long long f) {
    const Feature feature{{features, inner, samples}, f};
    if (direction == Direction::training) train(BNORM_OPERANDS, feature);
    if (direction == Direction::inference) normalise(BNORM_OPERANDS, feature, running_mean[f], running_var[f]);
    if (direction == Direction::backward) go_backward(BNORM_OPERANDS, feature);
  });
}
