// Layer normalisation, with a warp for each row, beside its version for the CPU.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <math.h>

#include "common.h"

namespace cg = cooperative_groups;

void layer_norm_cpu(float* out, const float* in, const float* weight, int rows, int C) {
  for (int row = 0; row < rows; row++, in += C, out += C) {
    const std::vector<float> x(in, in + C);
    float mean = 0, variance = 0;
    for (float value : x) mean += value / C;
    for (float value : x) variance += (value - mean) * (value - mean) / C;
    for (int c = 0; c < C; c++) out[c] = (x[c] - mean) / sqrtf(variance + 1e-5f) * weight[c];
  }
}

__global__ void layer_norm_kernel(float* __restrict__ out, const float* __restrict__ in,
                                  const float* __restrict__ weight, const float* __restrict__ bias, int rows, int C) {
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  const int row = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
  if (row >= rows) return;
  const float* x = in + row * C;
  float sum = 0.0f;
  for (int c = warp.thread_rank(); c < C; c += warp.size()) sum += x[c];
  const float mean = cg::reduce(warp, sum, cg::plus<float>{}) / C;
  sum = 0.0f;
  for (int c = warp.thread_rank(); c < C; c += warp.size()) sum += (x[c] - mean) * (x[c] - mean);
  const float scale = rsqrtf(cg::reduce(warp, sum, cg::plus<float>{}) / C + 1e-5f);
  for (int c = warp.thread_rank(); c < C; c += warp.size())
    __stcs(out + row * C + c, scale * (__ldcs(x + c) - mean) * weight[c] + (bias ? bias[c] : 0.0f));
}

int main(int argc, char** argv) {
  const int rows = 8192, C = 768, block_size = argc > 1 ? atoi(argv[1]) : 128;
  float* x = random_on_device<float>(rows * C);
  layer_norm_kernel<<<ceil_div(rows * 32, block_size), block_size>>>(x, x, random_on_device<float>(C), NULL, rows, C);
  CHECK(cudaDeviceSynchronize());
}
