// Counts bytes, in shared memory first. The host side uses Thrust.
#include <thrust/device_vector.h>

#include <iostream>

enum { BINS = 256 };
static const int ITEMS = 8;

extern "C" __global__ void histogram(const unsigned char* data, unsigned int size, unsigned int* counts) {
  __shared__ unsigned int own[BINS];
  for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) own[bin] = 0;
  __syncthreads();
#pragma unroll ITEMS
  for (int item = 0; item < ITEMS; ++item) {
    const unsigned int at = (blockIdx.x * ITEMS + item) * blockDim.x + threadIdx.x;
    if (at < size) atomicAdd(&own[__ldg(data + at)], 1u);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x) atomicAdd(&counts[bin], own[bin]);
}

int main() {
  thrust::device_vector<unsigned char> data(1 << 20, 7);
  thrust::device_vector<unsigned int> counts(BINS);
  histogram<<<data.size() / (ITEMS * 256), 256>>>(data.data().get(), data.size(), counts.data().get());
  std::cout << counts[7] << '\n';
}
