// Looks a GEMM up, launches it and checks the result. Shapes without a record are noted in misses.txt.
// usage: gemm DB M N K

#include <cmath>
#include <iostream>

#include "gemm.h"

namespace api = tunefarm::api;

namespace {

// Small integers, so that every sum is exact.
std::vector<float> filled(size_t size, size_t period) {
  std::vector<float> values(size);
  for (size_t i = 0; i < size; ++i) values[i] = static_cast<float>(i % period) - 2;
  return values;
}

size_t count_wrong(const Matrices& matrices, size_t m, size_t n, size_t k) {
  size_t wrong = 0;
  for (size_t at = 0; at < m * n; ++at) {
    float sum = 0;
    for (size_t i = 0; i < k; ++i) sum += matrices.a[at / n * k + i] * matrices.b[i * n + at % n];
    wrong += matrices.c[at] != sum;
  }
  return wrong;
}

int multiply(const std::string& db, size_t m, size_t n, size_t k) {
  api::Options options;
  options.system_dbs = {db};
  options.miss_log = "misses.txt";
  options.arch = "host";
  auto run = run_on_cpu;
#ifdef WITH_HIP
  if (find_gpu(options)) run = run_on_gpu;
#endif
  const api::Library library{options};

  // This application has no compiler, so it takes only answers that come with code.
  api::Limits limits;
  limits.need_code = true;
  limits.workspace_bytes = 64 << 20;
  const std::string problem = "gemm m=" + std::to_string(m) + " n=" + std::to_string(n) + " k=" + std::to_string(k);
  const api::Answer* answer = library.lookup(problem, limits);
  if (answer == nullptr) throw std::runtime_error{tunefarm_last_error()};
  std::cout << answer->solver << ' ' << answer->config << " (" << tunefarm_origin_name(answer->origin) << ") on "
            << answer->arch << '\n';

  Matrices matrices{filled(m * k, 5), filled(k * n, 7), std::vector<float>(m * n, NAN)};
  run(*answer, matrices);
  const size_t wrong = count_wrong(matrices, m, n, k);
  std::cout << m * n - wrong << " of " << m * n << " elements are right\n";
  return wrong == 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 5) throw std::runtime_error{"usage: gemm DB M N K"};
    return multiply(argv[1], std::stoul(argv[2]), std::stoul(argv[3]), std::stoul(argv[4]));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
