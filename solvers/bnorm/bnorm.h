// The operands of batch normalisation. A solver outside this folder includes "builtin:bnorm/bnorm.h".
#pragma once

#include "builtin:elements.h"

namespace bnorm {

using T = elements::DTYPE;

enum class Direction { training, inference, backward };
constexpr Direction direction = Direction::DIRECTION;

struct Operands {
  const T *x, *dy;
  T* out;
  const float *scale, *bias;
  float *dscale, *dbias, *saved_mean, *saved_inv_std, *running_mean, *running_var;
  float epsilon, momentum;
};

// x as outer x features x inner. The statistics of a feature are over its outer * inner samples.
template <class Index>
struct View {
  Index features, inner, samples;

  __device__ Index offset(Index feature, Index sample) const {
    return (sample / inner * features + feature) * inner + sample % inner;
  }
  __device__ Index feature_at(Index offset) const { return offset / inner % features; }
};

}  // namespace bnorm

// A manifest passes only pointers and numbers. These spell out a kernel's first parameters, and gather them again.
#define BNORM_PARAMETERS                                                                                             \
  const bnorm::T *x, const bnorm::T *dy, bnorm::T *out, const float *scale, const float *bias, float *dscale,        \
      float *dbias, float *saved_mean, float *saved_inv_std, float *running_mean, float *running_var, float epsilon, \
      float momentum
#define BNORM_OPERANDS                                                                                           \
  (bnorm::Operands{x, dy, out, scale, bias, dscale, dbias, saved_mean, saved_inv_std, running_mean, running_var, \
                   epsilon, momentum})
