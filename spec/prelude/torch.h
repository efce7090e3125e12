// PyTorch's 16-bit types, for a kernel that names them. It replaces the #include of PyTorch's headers.
#ifndef TUNEFARM_TORCH
#define TUNEFARM_TORCH

namespace c10 {

// Its arithmetic is that of floats, as in PyTorch.
template <class Native>
struct tunefarm_short_float {
  Native value;

  tunefarm_short_float() = default;
  __device__ tunefarm_short_float(float given) : value(given) {}
  __device__ operator float() const { return static_cast<float>(value); }
  __device__ tunefarm_short_float& operator+=(float other) { return *this = static_cast<float>(*this) + other; }
  __device__ tunefarm_short_float& operator-=(float other) { return *this = static_cast<float>(*this) - other; }
  __device__ tunefarm_short_float& operator*=(float other) { return *this = static_cast<float>(*this) * other; }
  __device__ tunefarm_short_float& operator/=(float other) { return *this = static_cast<float>(*this) / other; }
};
using Half = tunefarm_short_float<__half>;
using BFloat16 = tunefarm_short_float<__nv_bfloat16>;

}  // namespace c10

namespace at {
using c10::BFloat16, c10::Half;
}

template <class Native>
__device__ c10::tunefarm_short_float<Native> __ldg(const c10::tunefarm_short_float<Native>* address) {
  return *address;
}
#endif
