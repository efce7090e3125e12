#include "tests/support/toy.h"

#include <fmt/format.h>

namespace tunefarm::test {

fs::path Toy::write(const fs::path& folder) const {
  write_file(folder / "plain.hip", R"(
extern "C" __global__ void plain(const float* x, float* y, long n) {
  const long i = blockIdx.x * 64L + threadIdx.x;
  if (i < n) y[i] = x[i] + x[i];
})");
  write_file(folder / "twice.hip", fmt::format(R"(
extern "C" __global__ void twice(const float* x, float* y, long n) {{
  const long i = blockIdx.x * long{{BLOCK}} + threadIdx.x;
  if (i >= n) return;
  y[i] = 2 * x[i];
{}
}})",
                                               epilogue));
  write_file(folder / "twice.toml", fmt::format(R"toml(
format = 1
id = "Twice"
algorithm = "direct"
applicable = ["n >= 8"]

[primitive]
name = "twice"
fields = ["n"]
tensors.x = {{ type = "fp32", size = "n" }}
tensors.y = {{ type = "fp32", size = "n", role = "output" }}
reference = {{ file = "plain.hip", name = "plain", block = [64], grid = ["ceil_div(n, 64)"], args = ["x", "y", "n"] }}

[[params]]
name = "BLOCK"
values = {}

[[params]]
name = "FLAW"
values = {}

[[kernels]]
file = "twice.hip"
name = "twice"
block = ["BLOCK"]
grid = ["ceil_div(n, BLOCK)"]
args = ["x", "y", "n"]
)toml",
                                                blocks, flaws));
  fs::path campaign = folder / "toy.toml";
  write_file(campaign, fmt::format("solvers = [\"twice.toml\"]\nproblems = {}\n{}\n", problems, settings));
  return campaign;
}

}  // namespace tunefarm::test
