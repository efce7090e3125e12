#include "tests/system/chaos/real_campaigns.h"

#include <algorithm>

#include "common/base/text.h"

namespace tunefarm::chaos {
namespace {

constexpr auto python_source = R"(
import numpy as np
def inputs(rng, n): return {"x": rng.standard_normal(n, dtype="float32"), "y": np.empty(n, "float32")}
def reference(x, y): return {"y": x + x}
def twice(x, y, WAY): y[:] = (3 if WAY == 3 else 2) * x
)";

constexpr auto python_manifest = R"(
function = "real.py:twice"
primitive = { name = "host", fields = ["n"], inputs = "real.py:inputs", reference = "real.py:reference" }
)";

constexpr auto opencl_source = R"(
kernel void plain(global const float* x, global float* y) { y[get_global_id(0)] = 2 * x[get_global_id(0)]; }
kernel void twice(global const float* x, global float* y) {
  y[get_global_id(0)] = (WAY == 3 ? 3 : 2) * x[get_global_id(0)];
}
)";

constexpr auto opencl_manifest = R"(
kernels = [{ file = "real.cl", name = "twice", block = [1], grid = ["n"], args = ["x", "y"] }]
[primitive]
name = "opencl"
fields = ["n"]
tensors = { x = { type = "fp32", size = "n", range = [-1, 1] }, y = { type = "fp32", size = "n", role = "output" } }
reference = { file = "real.cl", name = "plain", block = [1], grid = ["n"], args = ["x", "y"] }
)";

constexpr auto manifest_start = R"(format = 1
algorithm = "direct"
params = [{ name = "WAY", values = [1, 2, 3, 4] }])";

// Under the usual timeout, a frozen executor on a busy machine would be a config that hangs.
constexpr auto campaign_start = R"(solvers = ["real.toml"]
strategy = "exhaustive"
timing = "warm"
run_timeout = "1m")";

}  // namespace

fs::path write_real_campaign(const fs::path& folder, std::string_view backend, std::int64_t number) {
  const bool is_python = backend == real_backends[0];
  write_file(folder / (is_python ? "real.py" : "real.cl"), is_python ? python_source : opencl_source);
  write_file(folder / "real.toml",
             fmt::format("{}\nid = 'On_{}'{}", manifest_start, backend, is_python ? python_manifest : opencl_manifest));
  write_file(folder / "real-campaign.toml",
             fmt::format("{0}\nname = '{1}'\ntargets = ['{1}']\nproblems = ['{1} n={2}']\n", campaign_start, backend,
                         100 + number));
  return folder / "real-campaign.toml";
}

bool are_true_of_real_campaign(const std::vector<std::string>& results) {
  const std::array starts{"record ", "trial 1 ok", "trial 2 ok", "trial 3 wrong_output", "trial 4 ok"};
  const auto begins = [](const std::string& line, const char* start) { return line.starts_with(start); };
  return std::ranges::equal(results, starts, begins) && words(results.front()).at(2) != "3";
}

}  // namespace tunefarm::chaos
