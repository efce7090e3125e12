// Each kernel sums rows of 256 numbers in the way of one GPU feature. The manifest picks it, and its headers.
#if USES_HIP_GROUPS
#include <hip/hip_cooperative_groups.h>
#else
#include <cooperative_groups.h>
#endif
#include <cuda_fp16.h>
#include <cuda_fp8.h>

namespace cg = cooperative_groups;
#define OWN x[blockIdx.x * 256 + threadIdx.x]

__global__ void plain(const float* x, float* y) {
  y[blockIdx.x] = 0;
  for (int i = 0; i < 256; ++i) y[blockIdx.x] += x[blockIdx.x * 256 + i];
}

__device__ void store_sum(float* values, float value, float* sum) {
  values[threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int i = 1; i < 256; ++i) value += values[i];
  __stcs(sum, value);
}

__global__ void intrinsics(const float* x, float* y) {
  __shared__ float values[256];
  const float narrow = static_cast<float>(__nv_fp8_e4m3(__ldcs(&OWN)));
  store_sum(values, __dp4a(static_cast<int>(narrow), 1, 0), y + blockIdx.x);
}

__global__ void much_shared_memory(const float* x, float* y) {
  extern __shared__ float dynamic[];
  store_sum(dynamic + 16384 - 256, OWN, y + blockIdx.x);
}

__global__ void grid_barrier(const float* x, float* y) {
  if (threadIdx.x == 0) y[(blockIdx.x + 1) % gridDim.x] = 0;
  cg::this_grid().sync();
  atomicAdd(y + blockIdx.x, OWN);
}

__global__ void hip_groups(const float* x, float* y) {
  __shared__ float values[256];
  store_sum(values, x[blockIdx.x * 256 + cg::this_thread_block().thread_rank()], y + blockIdx.x);
}

#if USES_CUB
#include <cub/block/block_reduce.cuh>
__global__ void cub_block(const float* x, float* y) {
  __shared__ cub::BlockReduce<float, 256>::TempStorage storage;
  const float sum = cub::BlockReduce<float, 256>(storage).Sum(OWN);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
#endif

#if USES_LIBCUDACXX
#include <cuda/atomic>
__global__ void libcudacxx(const float* x, float* y) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  cuda::atomic_ref<float, cuda::thread_scope_block>{sum}.fetch_add(OWN);
  __syncthreads();
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}
#endif

#if USES_WMMA
#include <mma.h>
__global__ void wmma_product(const float* x, float* y) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) half narrow[256];
  __shared__ __align__(32) float sums[256];
  narrow[threadIdx.x] = __float2half(OWN);
  __syncthreads();
  if (threadIdx.x < 32) {
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, row_major> ones;
    fragment<accumulator, 16, 16, 16, float> product;
    load_matrix_sync(a, narrow, 16);
    fill_fragment(ones, __float2half(1));
    fill_fragment(product, 0.0F);
    mma_sync(product, a, ones, product);
    store_matrix_sync(sums, product, 16, mem_row_major);
  }
  __syncthreads();
  store_sum(sums, sums[threadIdx.x] / 16, y + blockIdx.x);
}
#endif

__global__ void hopper_ptx(const float* x, float* y) {
  __shared__ float values[256];
  asm volatile("wgmma.fence.sync.aligned;");
  store_sum(values, OWN, y + blockIdx.x);
}

// Each block sums its neighbour's row, from that block's shared memory.
__global__ void cluster_memory(const float* x, float* y) {
  __shared__ float row[256], values[256];
  const cg::cluster_group cluster = cg::this_cluster();
  row[threadIdx.x] = OWN;
  cluster.sync();
  const float theirs = cluster.map_shared_rank(row, cluster.block_rank() ^ 1)[threadIdx.x];
  cluster.sync();
  store_sum(values, theirs, y + (blockIdx.x ^ 1));
}

// A wave multiplies its 16 by 4 numbers with ones, so the product holds each of them 16 times.
__global__ void mfma_product(const float* x, float* y) {
  typedef float Four __attribute__((ext_vector_type(4)));
  __shared__ float values[256];
  const Four product = __builtin_amdgcn_mfma_f32_16x16x4f32(OWN, 1.0F, Four{}, 0, 0, 0);
  store_sum(values, (product[0] + product[1] + product[2] + product[3]) / 16, y + blockIdx.x);
}
