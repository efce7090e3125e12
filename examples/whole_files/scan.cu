// The running sums of each row, by shuffles.
#include <chrono>
#include <iostream>

#include "common.h"

using namespace std;
using namespace std::chrono;

constexpr int kThreads = 128;
constexpr unsigned kAllLanes = 0xffffffffu;

namespace {

__device__ int warp_scan(int value) {
  for (int step = 1; step < 32; step *= 2) {
    const int before = __shfl_up_sync(kAllLanes, value, step, 32);
    if (threadIdx.x % 32 >= step) value += before;
  }
  return value;
}

__global__ void scan_rows(const int* in, int* out, size_t columns) {
  __shared__ int totals[kThreads / 32];
  int carried = 0;
  for (size_t start = 0; start < columns; start += kThreads) {
    const size_t column = start + threadIdx.x;
    const int sum = warp_scan(column < columns ? in[blockIdx.x * columns + column] : 0);
    totals[threadIdx.x / 32] = __shfl_sync(kAllLanes, sum, 31, 32);
    __syncthreads();
    for (int warp = 0; warp < kThreads / 32; ++warp) {
      if (warp == threadIdx.x / 32 && column < columns) out[blockIdx.x * columns + column] = carried + sum;
      carried += totals[warp];
    }
    __syncthreads();
  }
}

struct Stopwatch {
  steady_clock::time_point start = steady_clock::now();
  ~Stopwatch() { cout << duration<double>(steady_clock::now() - start).count() << " s" << endl; }
};

}  // namespace

int main() {
  int* values = random_on_device<int>(1 << 20);
  Stopwatch watch;
  scan_rows<<<256, kThreads>>>(values, values, 4096);
  CHECK(cudaDeviceSynchronize());
}
