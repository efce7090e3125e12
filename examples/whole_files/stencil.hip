// One step of diffusion on a plate, in HIP.
#include <hip/hip_runtime.h>

#include <iostream>
#include <stdexcept>

#define TILE_X 16
#define TILE_Y 8

struct Plate {
  int width;
  const float* heat;
  int height;
};

static __constant__ float weights[5];

__global__ void diffuse(float keep, Plate plate, float* next) {
  __shared__ float tile[TILE_Y + 2][TILE_X + 2];
  const int left = blockIdx.x * TILE_X, top = blockIdx.y * TILE_Y;
  for (int i = threadIdx.y * TILE_X + threadIdx.x; i < (TILE_X + 2) * (TILE_Y + 2); i += TILE_X * TILE_Y) {
    const int x = min(max(left + i % (TILE_X + 2) - 1, 0), plate.width - 1);
    const int y = min(max(top + i / (TILE_X + 2) - 1, 0), plate.height - 1);
    tile[i / (TILE_X + 2)][i % (TILE_X + 2)] = plate.heat[y * plate.width + x];
  }
  __syncthreads();
  const int x = threadIdx.x + 1, y = threadIdx.y + 1;
  if (left + x > plate.width || top + y > plate.height) return;
  next[(top + y - 1) * plate.width + left + x - 1] =
      keep * (weights[0] * tile[y][x] + weights[1] * tile[y][x - 1] + weights[2] * tile[y][x + 1] +
              weights[3] * tile[y - 1][x] + weights[4] * tile[y + 1][x]);
}

static void check(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error(hipGetErrorString(status));
}

int main() try {
  float *heat, *next;
  const float given[5] = {0.6f, 0.1f, 0.1f, 0.1f, 0.1f};
  check(hipMalloc(&heat, 4 << 20));
  check(hipMalloc(&next, 4 << 20));
  check(hipMemcpyToSymbol(HIP_SYMBOL(weights), given, sizeof given));
  hipLaunchKernelGGL(diffuse, dim3(1024 / TILE_X, 1024 / TILE_Y), dim3(TILE_X, TILE_Y), 0, 0, 0.99f,
                     (Plate{1024, heat, 1024}), next);
  check(hipDeviceSynchronize());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
