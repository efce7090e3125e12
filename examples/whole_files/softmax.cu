// A softmax along either side of a matrix, as a server's library has it: templates, and macros that dispatch.
#include <ATen/cuda/CUDAContext.h>
#include <cuda_fp16.h>
#include <torch/all.h>

#include <limits>
#include <type_traits>

#define DEVICE __device__ __forceinline__

namespace server::ops {

enum class Layout { Row, Column };

struct Largest {
  DEVICE float operator()(float a, float b) const { return a > b ? a : b; }
};
struct Sum {
  DEVICE float operator()(float a, float b) const { return a + b; }
};

template <int THREADS, typename Join>
DEVICE float block_reduce(float value, Join join) {
  __shared__ float parts[THREADS];
  __syncthreads();
  parts[threadIdx.x] = value;
  for (int half = THREADS / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] = join(parts[threadIdx.x], parts[threadIdx.x + half]);
  }
  __syncthreads();
  return parts[0];
}

// clang-format off
template
  < typename scalar_t
  , bool IS_WIDE = (sizeof(scalar_t) > 2)
  , int THREADS = 64
  , Layout LAYOUT = Layout::Row >
// clang-format on
__global__ void softmax_kernel(scalar_t* __restrict__ out, const scalar_t* __restrict__ in, const int64_t size) {
  static_assert(!std::is_integral_v<scalar_t>);
  const int64_t first = LAYOUT == Layout::Row ? blockIdx.x * size : blockIdx.x;
  const int64_t step = LAYOUT == Layout::Row ? 1 : gridDim.x;
  float largest = -std::numeric_limits<float>::infinity(), sum = 0;
  for (int64_t i = threadIdx.x; i < size; i += THREADS) largest = fmaxf(largest, float(in[first + i * step]));
  largest = block_reduce<THREADS>(largest, Largest{});
  for (int64_t i = threadIdx.x; i < size; i += THREADS) sum += expf(float(in[first + i * step]) - largest);
  sum = block_reduce<THREADS>(sum, Sum{});
  for (int64_t i = threadIdx.x; i < size; i += THREADS)
    out[first + i * step] = scalar_t(expf(float(in[first + i * step]) - largest) / sum);
}

template <typename T>
void launch(torch::Tensor& out, const torch::Tensor& in) {
  softmax_kernel<T><<<in.size(0), 64, 0, at::cuda::getCurrentCUDAStream()>>>(
      static_cast<T*>(out.data_ptr()), static_cast<const T*>(in.data_ptr()), in.size(1));
}

#define INSTANTIATE(T) template void launch<T>(torch::Tensor&, const torch::Tensor&);
INSTANTIATE(float)
INSTANTIATE(half)

}  // namespace server::ops

TORCH_LIBRARY(server, library) { library.def("softmax", &server::ops::launch<float>); }
