// An activation in either direction. Memory sets its pace, so a thread moves PER_THREAD packs of VECTOR elements, each
// with one load or store. Tensors must be aligned to 16 bytes.
#include "activ.h"

using namespace activ;

struct Function {
  float alpha, beta, gamma;

  // The logistic function, in a form that neither overflows nor cancels.
  static __device__ Tangent<float> logistic(float x) {
    const float small = expf(-fabsf(x)), share = 1 / (1 + small);
    return {x > 0 ? share : small * share, small * share * share};
  }

  __device__ __forceinline__ Tangent<float> at(float x) const {
    using Result = Tangent<float>;
    const float base = fmaf(beta, x, alpha);  // Rounded once, so that its sign is right.
    switch (mode) {
      case Mode::passthru: break;
      case Mode::logistic: return logistic(x);
      case Mode::tanh: return {beta * tanhf(alpha * x), 4 * alpha * beta * logistic(2 * alpha * x).slope};
      case Mode::relu: return x > 0 ? Result{x, 1} : Result{0, 0};
      case Mode::softplus: return {fmaxf(x, 0.0f) + log1pf(expf(-fabsf(x))), logistic(x).value};
      case Mode::abs: return {fabsf(x), x > 0 ? 1.0f : -1.0f};
      case Mode::power:
        return base > 0 ? Result{powf(base, gamma), gamma * beta * powf(base, gamma - 1)} : Result{0, 0};
      case Mode::clipped_relu: return {fminf(alpha, fmaxf(x, 0.0f)), x > 0 && x <= alpha ? 1.0f : 0.0f};
      case Mode::leaky_relu: return x > 0 ? Result{x, 1} : Result{alpha * x, alpha};
      case Mode::elu: return x > 0 ? Result{x, 1} : Result{alpha * expm1f(x), alpha * expf(x)};
      case Mode::clamp: return {fmaxf(alpha, fminf(beta, x)), x > alpha && x <= beta ? 1.0f : 0.0f};
    }
    return {x, 1};
  }
};

template <int Length>
struct alignas(Length * sizeof(T)) Pack {
  T at[Length];
};

// Computes pack number `index` of `out`.
template <int Length>
__device__ __forceinline__ void apply(const Function& function, const T* x, const T* dy, T* out, long long index) {
  const Pack<Length> inputs = reinterpret_cast<const Pack<Length>*>(x)[index];
  const Pack<Length> gradients = BACKWARD ? reinterpret_cast<const Pack<Length>*>(dy)[index] : inputs;
  Pack<Length> results;
#pragma unroll
  for (int i = 0; i < Length; ++i) {
    const Tangent<float> f = function.at(elements::load(inputs.at[i]));
    elements::store(results.at[i], BACKWARD ? elements::load(gradients.at[i]) * f.slope : f.value);
  }
  reinterpret_cast<Pack<Length>*>(out)[index] = results;
}

__global__ void __launch_bounds__(BLOCK)
    activ_elementwise(const T* __restrict__ x, const T* __restrict__ dy, T* __restrict__ out, long long size,
                      float alpha, float beta, float gamma) {
  const Function function{alpha, beta, gamma};
  const long long packs = size / VECTOR;
  elements::for_each_in_block<BLOCK, PER_THREAD>(packs, [&](long long i) { apply<VECTOR>(function, x, dy, out, i); });
  if (blockIdx.x == 0 && threadIdx.x < size % VECTOR) apply<1>(function, x, dy, out, packs * VECTOR + threadIdx.x);
}
