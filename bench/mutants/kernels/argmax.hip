// The column of the first greatest element of each row.
__global__ void reference(const A* a, const B* b, Y* y, int rows, int cols) {
  for (int r = 0; r < rows; ++r) {
    y[r] = 0;
    for (int c = 1; c < cols; ++c) y[r] = a[r * cols + c] > a[r * cols + y[r]] ? c : y[r];
  }
}
// ----
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  __shared__ Acc values[BLOCK];
  __shared__ int places[BLOCK];
  const int t = threadIdx.x, r = blockIdx.x;
  Acc best = LOWEST;
  int place = cols;
  for (int c = t; c < cols; c += BLOCK) {
    const Acc value = Acc(a[r * cols + c]);
    if (value > best) best = value, place = c;
  }
  values[t] = best, places[t] = place;
  for (int h = BLOCK / 2; h > 0; h /= 2) {
    __syncthreads();
    if (t < h) {
      const bool wins = values[t + h] > values[t] || (values[t + h] == values[t] && places[t + h] < places[t]);
      if (wins) values[t] = values[t + h], places[t] = places[t + h];
    }
  }
  if (t == 0) y[r] = places[0];
}
// ---- Backwards, in one thread.
__global__ void kernel(const A* a, const B* b, Y* y, int rows, int cols) {
  if (threadIdx.x != 0) return;
  const A* row = a + blockIdx.x * cols;
  int place = cols - 1;
  for (int c = cols - 2; c >= 0; --c) place = row[c] >= row[place] ? c : place;
  y[blockIdx.x] = place;
}
