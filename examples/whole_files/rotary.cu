// Rotary position embedding of bfloat16 pairs.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#error "bfloat16 needs sm_80"
#endif

template <int PAIRS = 1>
__global__ void rotate(__nv_bfloat162* out, const __nv_bfloat162* in, const float2* turns, __half gain, int pairs) {
  for (int each = 0; each < PAIRS; ++each) {
    const int i = (blockIdx.x * blockDim.x + threadIdx.x) * PAIRS + each;
    if (i >= pairs) return;
    const float2 x = __bfloat1622float2(in[i]), turn = turns[i];
    const float scale = __half2float(gain);
    out[i] = __floats2bfloat162_rn(scale * (x.x * turn.x - x.y * turn.y), scale * (x.x * turn.y + x.y * turn.x));
  }
}

class Rotary {
 public:
  explicit Rotary(int pairs) : pairs_(pairs), turns_((float2*)random_on_device<float>(2 * pairs)) {}
  ~Rotary();
  void operator()(__nv_bfloat162* values) const;

 private:
  int pairs_;
  float2* turns_;
};

Rotary::~Rotary() { cudaFree(turns_); }

void Rotary::operator()(__nv_bfloat162* values) const {
  rotate<><<<ceil_div(pairs_, 128), 128>>>(values, values, turns_, __float2half(1.5f), pairs_);
}

int main() { Rotary{4096}((__nv_bfloat162*)random_on_device<__nv_bfloat16>(8192)); }
