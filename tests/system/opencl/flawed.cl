// Row sums, by a work-group of 64 for each row, with the shortcut or the accident that FLAW names.

enum Flaw {
  none,
  skipped_tail,
  half_unwritten,
  one_element_off,
  no_barrier_before_first_reads,
  write_before,
  write_past,
  overwritten_input,
  not_a_number,
  needs_zeroed_output,
  needs_small_output,
  needs_zeroed_workspace,
  half_accumulator,
  dropped_term,
  more_workspace,
  segfault,
  endless_loop,
  flood,
  too_many_items,
  too_much_local_memory,
  other_required_size,
};

#if IS_BF16
typedef ushort Element;
#define READ(value) as_float((uint)(value) << 16)
#define WRITTEN(value) ((as_uint(value) + 0x7FFF + (as_uint(value) >> 16 & 1)) >> 16)
#else
typedef float Element;
#define READ(value) (value)
#define WRITTEN(value) (value)
#endif

__kernel void plain_sums(__global const Element* x, __global Element* y, long cols) {
  double sum = 0;
  for (long i = 0; i < cols; ++i) sum += READ(x[get_group_id(0) * cols + i]);
  y[get_group_id(0)] = WRITTEN((float)sum);
}

__kernel __attribute__((reqd_work_group_size(FLAW == other_required_size ? 32 : 64, 1, 1))) void flawed_sums(
    __global Element* x, __global Element* y, __global float* workspace, long cols, __local float* shares) {
  const int row = get_group_id(0), item = get_local_id(0);
  float sum = 0;
  for (long i = item; i < (FLAW == skipped_tail ? cols / 64 * 64 : cols); i += 64) {
    if (FLAW == dropped_term && i == 1000) continue;
    sum += READ(x[row * cols + i]);
    if (FLAW == half_accumulator) sum = as_float(as_uint(sum) & 0xFFFFE000);
  }
  shares[item] = sum;
  if (FLAW != no_barrier_before_first_reads) barrier(CLK_LOCAL_MEM_FENCE);
  if (item != 0 || (FLAW == half_unwritten && row % 2 == 1)) return;

  __global float* total = workspace + row * (FLAW == more_workspace ? 2 : 1);
  if (FLAW != needs_zeroed_workspace) *total = 0;
  for (int i = 0; i < 64; ++i) *total += shares[i];
  sum = *total;
  if (FLAW == one_element_off && row == 17) sum *= 1.001f;
  if (FLAW == not_a_number && row == 9) sum = NAN;
  if (FLAW == needs_zeroed_output) sum += READ(y[row]);
  if (FLAW == needs_small_output) sum = fmax(sum, READ(y[row]));
  y[row] = WRITTEN(sum);

  if (FLAW == write_before) y[-1] = y[row];
  if (FLAW == write_past) y[get_num_groups(0)] = y[row];
  if (FLAW == overwritten_input) x[row * cols] = y[row];
  if (FLAW == segfault) workspace[cols << 33] = 0;
  while (FLAW == endless_loop && *(volatile __global float*)workspace != -1e30f) {
  }
  for (int i = 0; FLAW == flood && i < 20000; ++i) printf("still summing the columns of the row that is number %d\n", row);
}
