// What kernels commonly use. It is only compiled, so it need not compute anything.
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

__constant__ float weights[4] = {1, 2, 3, 4};

constexpr int twice(int n) { return 2 * n; }

static_assert(sizeof(int8_t) == 1 && sizeof(uint16_t) == 2 && sizeof(std::int64_t) == 8 && sizeof(uintptr_t) == 8);
static_assert(sizeof(hip_bfloat16) == 2 && sizeof(half2) == 4 && sizeof(std::size_t) == 8);
static_assert(std::is_same<std::conditional_t<true, int, float>, int>::value && !std::is_same_v<int, float>);
static_assert(std::numeric_limits<float>::max() == FLT_MAX && INT_MIN < 0 && UINT64_MAX + 1 == 0);
static_assert(std::is_floating_point_v<const float> && std::is_integral<size_t>::value && !std::is_signed_v<unsigned>);
static_assert(std::is_same_v<std::remove_cv_t<std::remove_reference_t<const int&>>, int> && std::clamp(5, 1, 3) == 3);
static_assert(INFINITY > FLT_MAX && !(NAN < 0) && !(NAN >= 0));

template <class T>
__device__ __forceinline__ float round_trip(float value) {
  T narrow = static_cast<T>(value);
  narrow = __shfl_xor(narrow, 1);
  narrow = __shfl_down_sync(0xffffffff, narrow, 1);
  return static_cast<float>(narrow);
}

__device__ float across_lanes(float v, int64_t wide) {
  for (int step = warpSize / 2; step > 0; step /= 2) v += __shfl_xor_sync(0xffffffff, v, step) + __shfl_down(v, step);
  v += __shfl(v, 0) + __shfl_up(v, 1, 16) + __shfl_sync(~0U, v, 3) + __shfl_up_sync(~0U, v, 1) + __shfl_xor(wide, 2);
  __syncwarp();
  v += __popcll(__ballot(v > 0)) + __popc(static_cast<unsigned>(__ballot_sync(__activemask(), v > 1))) + __lane_id();
  return v + __any(v > 2) + __all(v > 3) + __any_sync(~0U, v > 4) + __all_sync(~0U, v > 5) + __syncthreads_or(v > 6);
}

__device__ float maths(float v) {
  v = expf(v) + __expf(v) + rsqrtf(v) + tanhf(v) + erff(v) + fmaf(v, v, v) + powf(v, 1.5F) + __fdividef(v, 3);
  v += std::sqrt(v) + std::exp(v) + std::abs(v) + std::max(v, 0.0F) + min(v, 1.0F) + max(1, 2) + std::isnan(v);
  float other = std::numeric_limits<float>::quiet_NaN();
  if (v > 9) std::swap(v, other);
  const float floor = v > 0 ? -INFINITY : std::numeric_limits<float>::infinity();
  return v < FLT_EPSILON ? NAN : fmaxf(v, floor) * static_cast<float>(M_PI);
}

__device__ float narrow_types(const half* h, const __nv_bfloat16* b) {
  const half2 pair = __hfma2(*reinterpret_cast<const half2*>(h), __floats2half2_rn(1, 2), __float2half2_rn(3));
  const float2 wide = __half22float2(pair);
  const float2 other = __bfloat1622float2(__floats2bfloat162_rn(wide.x, wide.y));
  const __hip_bfloat16 product = b[0] * __ldg(b + 1) + __float2bfloat16(other.x);
  return __half2float(__hmax(__hadd(__ldg(h), h[1] * h[2]), __float2half(other.y))) + __bfloat162float(product);
}

extern "C" __global__ void __launch_bounds__(256)
    ordinary(const float4* __restrict__ in, const half* h, const __nv_bfloat16* b, float* out, int* counts) {
  extern __shared__ float staged[];
  assert(blockDim.x == 256);
  float4 v = __ldg(in + hipThreadIdx_x) * 2.0F + make_float4(weights[threadIdx.x % 4], 0, 0, twice(1));
  v += in[0];
  staged[threadIdx.x] = round_trip<__half>(v.x) + round_trip<hip_bfloat16>(v.y) + round_trip<__hip_bfloat16>(v.z);
  __syncthreads();
  atomicAdd(out, across_lanes(staged[0], counts[3]) + maths(v.w) + narrow_types(h, b));
  atomicMax(counts, atomicCAS(counts + 1, 0, __float_as_int(v.x)) + atomicExch(counts + 2, 1));
  __threadfence();
}
