// Inference needs no sums: each element is normalised with its feature's running statistics.
#include "bnorm.h"

using namespace elements;

__global__ void __launch_bounds__(BLOCK)
    bnorm_inference(const bnorm::T* __restrict__ x, bnorm::T* __restrict__ y, const float* scale, const float* bias,
                    const float* mean, const float* variance, float epsilon, unsigned features, unsigned inner,
                    unsigned samples) {
  const bnorm::View<unsigned> view{features, inner, samples};
  for_each_in_block<BLOCK, PER_THREAD>(features * samples, [&](unsigned at) {
    const unsigned f = view.feature_at(at);
    store(y[at], (load(x[at]) - mean[f]) * (scale[f] * rsqrtf(variance[f] + epsilon)) + bias[f]);
  });
}
