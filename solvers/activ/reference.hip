// The activation functions by their definitions, in double precision. At a kink, the slope is the one on its left.
#include "activ.h"

namespace activ {

__device__ inline Tangent<double> tangent(double x, double alpha, double beta, double gamma) {
  using Result = Tangent<double>;
  const double base = alpha + beta * x;
  switch (mode) {
    case Mode::passthru: break;
    case Mode::logistic: return {1 / (1 + exp(-x)), exp(-x) / pow(1 + exp(-x), 2.0)};
    case Mode::tanh: return {beta * tanh(alpha * x), alpha * beta / pow(cosh(alpha * x), 2.0)};
    case Mode::relu: return x > 0 ? Result{x, 1} : Result{0, 0};
    case Mode::softplus: return {log(1 + exp(x)), 1 / (1 + exp(-x))};
    case Mode::abs: return x > 0 ? Result{x, 1} : Result{-x, -1};
    case Mode::power: return base > 0 ? Result{pow(base, gamma), gamma * beta * pow(base, gamma - 1)} : Result{0, 0};
    case Mode::clipped_relu: return {fmin(alpha, fmax(x, 0.0)), x > 0 && x <= alpha ? 1.0 : 0.0};
    case Mode::leaky_relu: return x > 0 ? Result{x, 1} : Result{alpha * x, alpha};
    case Mode::elu: return x > 0 ? Result{x, 1} : Result{alpha * (exp(x) - 1), alpha * exp(x)};
    case Mode::clamp: return {fmax(alpha, fmin(beta, x)), x > alpha && x <= beta ? 1.0 : 0.0};
  }
  return {x, 1};
}

}  // namespace activ

__global__ void activ_reference(const activ::T* x, const activ::T* dy, activ::T* out, long long backward,
                                long long size, float alpha, float beta, float gamma) {
  using namespace elements;
  for_each_index(size, [&](long long at) {
    const activ::Tangent<double> f = activ::tangent(load(x[at]), alpha, beta, gamma);
    store(out[at], backward ? load(dy[at]) * f.slope : f.value);
  });
}
