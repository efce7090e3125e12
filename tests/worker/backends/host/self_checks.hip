// Kernels that check the host back end from the inside. Each adds its failed checks to *y.
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdint>

#define EXPECT(...) ((__VA_ARGS__) ? 0 : (printf("line %d, thread %d\n", __LINE__, thread()), atomicAdd(y, 1)))

__device__ int thread() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }
__device__ int block() { return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z); }

__device__ unsigned blocks_done;

__global__ void indices_and_barriers(int* y) {
  __shared__ int seen[60], total, largest;
  const int t = thread();
  EXPECT(blockDim.z == 3 && gridDim.y == 3 && seen[t] != t && seen[t] != 0);
  if (t == 0) total = largest = 0;
  __syncthreads();
  seen[t] = t;
  atomicAdd(&total, t);
  atomicMax(&largest, t);
  __syncthreads();
  EXPECT(thread() == t && seen[59 - t] == 59 - t && total == 59 * 30 && largest == 59);
  EXPECT(__syncthreads_count(t % 3 == 0) == 20 && __syncthreads_count(t < 7) == 7);
  EXPECT(__syncthreads_or(t == 59) && !__syncthreads_and(t != 59) && __syncthreads_and(1) && !__syncthreads_or(0));
  __threadfence();
  if (t == 0) EXPECT(atomicInc(&blocks_done, 11) == block());
}

extern __shared__ unsigned char everywhere[];

template <class T>
__device__ T* shared_as() {
  extern __shared__ __align__(16) unsigned char bytes[];
  return reinterpret_cast<T*>(bytes);
}

__global__ void dynamic_shared(int* y) {
  extern __shared__ volatile int rows[][8];  // extern __shared__ in a comment
  HIP_DYNAMIC_SHARED(int, flat)
  const unsigned poison = flat[thread()];
  EXPECT(poison == 0xFFFFFFFF || poison == 0x5A5A5A5A || poison == 0xDADADADA);
  rows[threadIdx.y][threadIdx.x] = thread();
  __syncthreads();
  EXPECT(flat[31 - thread()] == 31 - thread() && shared_as<int>()[5] == 5 && everywhere[12] == 3);
}

__constant__ float weights[4] = {1, 2, 3, 4};

__global__ void types_and_maths(int* y) {
  const float one = weights[*y];
  static_assert(sizeof(half2) == 4 && alignof(float4) == 16 && sizeof(float3) == 12 && sizeof(std::uint8_t) == 1);
  static_assert(std::is_same_v<decltype(half{} * half{}), half> && std::is_same_v<decltype(sqrt(2)), double>);
  EXPECT(static_cast<float>(static_cast<__half>(2049 * one)) == 2048 && __half_as_ushort(__float2half(one)) == 0x3C00);
  EXPECT(static_cast<float>(hip_bfloat16{259 * one}) == 260 && __bfloat162float(__float2bfloat16(257 * one)) == 256);
  EXPECT(isnan(static_cast<float>(__nv_bfloat16{NAN})) && __hisinf(__float2half(1e5f)) == 1);
  const half2 pair = __hfma2(__floats2half2_rn(one, 2), __float2half2_rn(3), make_half2(1, -1));
  EXPECT(__half22float2(pair).x == 4 && __high2float(pair * pair) == 25 && __hmax(pair.x, pair.y) == 5);
  float4 v = make_float4(1, 2, 3, __ldg(weights + 3)) * 2.0f - one;
  v += -v / 2;
  EXPECT(v.x == 0.5f && v.w == 3.5f);
  EXPECT(max(one, NAN) == 1 && max(NAN, one) == 1 && min(3, 2LL) == 2 && std::max(1, 2) == 2 && abs(-1.5f) == 1.5f);
  EXPECT(fabsf(__expf(one) - M_E) < 1e-6 && rsqrtf(4 * one) == 0.5f && std::pow(2 * one, 3) == 8 && erff(0) == 0);
  EXPECT(isnan(nanf("")) && isnan(nan("")));
  EXPECT(__float2int_rn(2.5f * one) == 2 && __float2int_rz(1e20f * one) == INT_MAX && __float_as_int(one) == 127 << 23);
  EXPECT(__popc(0xF0) == 4 && __clz(0) == 32 && __ffs(8) == 4 && __brev(6) == 0x60000000 && __umulhi(1U << 31, 6) == 3);
  EXPECT(__byte_perm(0x33221100, 0x77665544, 0x7250) == 0x77225500 && __mul24(-3, 5) == -15);
  int word = 5;
  EXPECT(atomicCAS(&word, 4, 9) == 5 && atomicCAS(&word, 5, 9) == 5 && atomicExch(&word, 1) == 9 && word == 1);
}

__device__ int warp_sum(int value) {
  for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_down(value, step);
  return __shfl(value, 0);
}

constexpr unsigned long long all_lanes = ~0ULL >> (64 - warpSize);

__global__ void whole_warps(int* y) {
  const int t = thread(), lane = t % warpSize, first = t - lane;
  EXPECT(warp_sum(lane) == warpSize * (warpSize - 1) / 2);
  EXPECT(__shfl(t, 3) == first + 3 && __shfl(t, 9, 8) == t / 8 * 8 + 1);
  EXPECT(__shfl_up(t, 2, 16) == (lane % 16 < 2 ? t : t - 2));
  EXPECT(__shfl_down_sync(0xffffffff, t, 5) == (lane + 5 < warpSize ? t + 5 : t));
  EXPECT(__shfl_xor_sync(all_lanes, t + 0.25, 17) == (t ^ 17) + 0.25 && __shfl_xor(__half(t), 1) == (t ^ 1));
  EXPECT(__ballot(lane % 2) == (0xAAAAAAAAAAAAAAAA & all_lanes) && __activemask() == all_lanes);
  EXPECT(__any(t == 127) == (first + warpSize == 128));
  EXPECT(__all_sync(all_lanes, t != 0) == (first != 0));
  __shared__ int box[128];
  box[t] = t;
  __syncwarp();
  EXPECT(box[t ^ 31] == (t ^ 31));
}

__global__ void branches(int* y) {
  const int t = thread(), lane = t % warpSize;
  if (lane % 4 == 1) {
    EXPECT(__ballot(1) == (0x2222222222222222 & all_lanes));
  } else {
    EXPECT(__activemask() == (0xDDDDDDDDDDDDDDDD & all_lanes));
  }
  EXPECT(__ballot(1) == all_lanes);

  // The call after the branch is on an earlier line than the call inside it.
  int value = 1;
  if (lane < 16) value += __shfl_xor(value, 8);
  EXPECT(warp_sum(value) == warpSize + 16);

  for (int round = 0; round < 3; ++round) {
    EXPECT(__shfl(round * 100 + lane, 0) == round * 100);
    if (lane < 8) EXPECT(__shfl_xor(lane, 1) == (lane ^ 1));
  }

  const unsigned long long mask = __ballot_sync(all_lanes, lane >= 20);
  if (lane >= 20) EXPECT(__ballot_sync(mask, lane < 22) == 3 << 20);

  // One warp sums for the block while the others wait at the barrier.
  __shared__ int sum;
  if (t < warpSize) sum = warp_sum(2);
  __syncthreads();
  EXPECT(sum == 2 * warpSize);
}

__global__ void short_warp(int* y) {
  if (thread() == 65) return;
  EXPECT(__ballot(1) == (thread() < 64 ? all_lanes : 0xFD));
}
