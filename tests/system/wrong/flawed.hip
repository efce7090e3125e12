// Row sums, by a block of 64 threads for each row, with the shortcut or the accident that FLAW names.
#include <hip/hip_bfloat16.h>
#include <hip/hip_fp16.h>

enum Flaw {
  none,
  skipped_tail,
  half_unwritten,
  one_element_off,
  no_barrier_before_first_reads,
  no_barrier_before_last_reads,
  write_before,
  write_past,
  overwritten_input,
  not_a_number,
  needs_zeroed_output,
  needs_small_output,
  needs_zeroed_workspace,
  first_call_only,
  half_accumulator,
  dropped_term,
  more_workspace,
  far_more_workspace,
  segfault,
  aborts,
  endless_loop,
  flood,
};

template <class T>
__global__ void plain_sums(const T* x, T* y, long long cols) {
  double sum = 0;
  for (long long i = 0; i < cols; ++i) sum += static_cast<float>(x[blockIdx.x * cols + i]);
  y[blockIdx.x] = static_cast<T>(static_cast<float>(sum));
}

template <class T>
__device__ float share_of(const T* row, long long cols) {
  float sum = 0;
  for (long long i = threadIdx.x; i < (FLAW == skipped_tail ? cols / 64 * 64 : cols); i += 64) {
    if (FLAW == dropped_term && i == 1000) continue;
    sum += static_cast<float>(row[i]);
    if (FLAW == half_accumulator) sum = __half2float(__float2half(sum));
  }
  return sum;
}

__device__ void misbehave(const volatile float* workspace, long long cols) {
  // The address depends on cols so that the compiler cannot drop the store.
  if (FLAW == segfault) *reinterpret_cast<volatile float*>(8 + (cols >> 62)) = 0;
  if (FLAW == aborts) __builtin_abort();
  while (FLAW == endless_loop && *workspace != -1e30f) {
  }
  while (FLAW == flood) printf("still summing %lld columns\n", cols);
}

__device__ bool summed[1024];

template <class T>
__global__ void flawed_sums(T* x, T* y, float* workspace, long long cols) {
  __shared__ float shares[64];
  const int row = blockIdx.x;
  if (FLAW == half_unwritten && row % 2 == 1) return;
  shares[threadIdx.x] = share_of(x + row * cols, cols);
  if (FLAW != no_barrier_before_first_reads && FLAW != no_barrier_before_last_reads) __syncthreads();
  if (threadIdx.x != (FLAW == no_barrier_before_last_reads ? 63 : 0)) return;
  if (FLAW == first_call_only && summed[row]) return;
  summed[row] = true;

  float* total = workspace + row * (FLAW == more_workspace ? 2 : FLAW == far_more_workspace ? 100000 : 1);
  if (FLAW != needs_zeroed_workspace) *total = 0;
  for (const float share : shares) *total += share;
  float sum = *total;
  if (FLAW == one_element_off && row == 17) sum *= 1.001f;
  if (FLAW == not_a_number && row == 9) sum = NAN;
  if (FLAW == needs_zeroed_output) sum += static_cast<float>(y[row]);
  if (FLAW == needs_small_output) sum = fmaxf(sum, static_cast<float>(y[row]));
  y[row] = static_cast<T>(sum);

  if (FLAW == write_before) y[-1] = y[row];
  if (FLAW == write_past) y[gridDim.x] = y[row];
  if (FLAW == overwritten_input) x[row * cols] = y[row];
  misbehave(workspace, cols);
}
