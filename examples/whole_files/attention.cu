// Causal attention with an online softmax, as a PyTorch extension.
#include <cuda_runtime.h>
#include <torch/extension.h>

#include <cmath>

#define KEYS 16

template <int HEAD_DIM>
__global__ void attention_forward(const float* __restrict__ q, const float* __restrict__ k, const float* __restrict__ v,
                                  float* __restrict__ out, const int tokens, const float scale) {
  extern __shared__ float tiles[];
  float* keys = tiles;
  float* values = tiles + KEYS * HEAD_DIM;
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  const size_t head = static_cast<size_t>(blockIdx.y) * tokens * HEAD_DIM;

  float sums[HEAD_DIM] = {}, largest = -INFINITY, total = 0.f;
  for (int start = 0; start < tokens; start += KEYS) {
    const int count = min(KEYS, tokens - start);
    for (int i = threadIdx.x; i < count * HEAD_DIM; i += blockDim.x) {
      keys[i] = k[head + start * HEAD_DIM + i];
      values[i] = v[head + start * HEAD_DIM + i];
    }
    __syncthreads();
    for (int j = 0; row < tokens && j < count && start + j <= row; ++j) {
      float score = 0.f;
#pragma unroll
      for (int d = 0; d < HEAD_DIM; ++d) score += q[head + row * HEAD_DIM + d] * keys[j * HEAD_DIM + d];
      const float next = fmaxf(largest, score * scale);
      const float fade = expf(largest - next), weight = expf(score * scale - next);
      for (int d = 0; d < HEAD_DIM; ++d) sums[d] = sums[d] * fade + weight * values[j * HEAD_DIM + d];
      total = total * fade + weight;
      largest = next;
    }
    __syncthreads();
  }
  for (int d = 0; row < tokens && d < HEAD_DIM; ++d) out[head + row * HEAD_DIM + d] = sums[d] / total;
}

torch::Tensor forward(torch::Tensor q, torch::Tensor k, torch::Tensor v) {
  TORCH_CHECK(q.size(2) == 16, "only heads of 16 are built");
  auto out = torch::empty_like(q);
  const int tokens = q.size(1);
  attention_forward<16><<<dim3((tokens + 31) / 32, q.size(0)), 32, 2 * KEYS * 16 * sizeof(float)>>>(
      q.data_ptr<float>(), k.data_ptr<float>(), v.data_ptr<float>(), out.data_ptr<float>(), tokens, 0.25f);
  return out;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("forward", &forward, "Causal attention"); }
