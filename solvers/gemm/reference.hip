// The matrix product by its definition: a thread for each element of c, 64-bit offsets, and sums in double precision.
#include "builtin:elements.h"

template <class T>
__global__ void gemm_reference(const T* a, const T* b, T* c, long long batch, long long m, long long n, long long k,
                               long long trans_a, long long trans_b, float alpha, float beta) {
  using namespace elements;
  for_each_index(batch * m * n, [&](long long index) {
    const long long matrix = index / (m * n), row = index / n % m, column = index % n;
    const T* from_a = a + matrix * m * k + (trans_a ? row : row * k);
    const T* from_b = b + matrix * k * n + (trans_b ? column * k : column);
    const long long step_a = trans_a ? m : 1, step_b = trans_b ? 1 : n;
    double sum = 0;
    for (long long i = 0; i < k; ++i) sum += static_cast<double>(load(from_a[i * step_a])) * load(from_b[i * step_b]);
    const double kept = beta == 0 ? 0 : static_cast<double>(beta) * load(c[index]);
    store(c[index], static_cast<float>(alpha * sum + kept));
  });
}
