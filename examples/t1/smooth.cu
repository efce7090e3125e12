// A filter of three taps, in Kernel Tuner's conventions. A thread computes tile_size outputs, a block's width apart.

__constant__ float taps[3];

__global__ void smooth(float* out, const float* in, const float* /*the taps again*/, int n) {
  const int first = blockIdx.x * block_size_x * tile_size + threadIdx.x;
#pragma unroll loop_unroll_factor_tile
  for (int step = 0; step < tile_size; ++step) {
    const int i = first + step * block_size_x;
    if (i < n) out[i] = taps[0] * in[i] + taps[1] * in[i + 1] + taps[2] * in[i + 2];
  }
}
