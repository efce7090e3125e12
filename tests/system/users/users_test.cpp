#include <fmt/format.h>

#include "common/base/text.h"
#include "tests/support/site.h"
#include "tests/support/test.h"

// Users' own manifests, through the real `tunefarm`.
namespace tunefarm::test {
namespace {

struct User : Site {
  void write(const std::string& name, std::string_view text) { write_file(folder() / name, text); }

  void write_npy(const std::string& name, const std::vector<float>& values) {
    const std::string header =
        fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({},), }}", values.size());
    const std::string data{reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
    write(name, fmt::format("\x93NUMPY\1{0}{1}{0}{2:117}\n{3}", '\0', '\x76', header, data));
  }

  // `rest` follows the manifest's id and algorithm. The primitive is `toy`, with the one field `n`.
  Result tune(std::string_view rest, std::string_view settings = "", const Arguments& flags = {}) {
    write("toy.toml", fmt::format("format = 1\nid = 'Toy'\nalgorithm = 'direct'\n{}", rest));
    write("campaign.toml",
          fmt::format("solvers = ['toy.toml']\nproblems = ['toy n=4']\nstrategy = 'exhaustive'\n{}", settings));
    Arguments arguments{"run", folder() / "campaign.toml", "--backend", "host", "--workers", "1"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return run(arguments);
  }

  std::map<std::string, Row> trials() {
    std::map<std::string, Row> by_config;
    for (const Row& trial : search_trials()) by_config[trial.at("config")] = trial;
    return by_config;
  }
};

std::string gpu_only_solver(std::string_view values) {
  return fmt::format(R"(
params = [{{ name = "MATRIX", values = {} }}, {{ name = "SPARE", values = [1, 2, 3] }}]
kernels = [{{ file = "toy.hip", name = "toy", block = [1], grid = ["n"], args = ["y"] }}]
[primitive]
name = "toy"
fields = ["n"]
tensors.y = {{ type = "fp32", size = "n", role = "output", expected = "y.npy" }})",
                     values);
}

}  // namespace

TEST_CASE("inputs, constants and expected outputs come from files and formulas") {
  User user;
  user.write_npy("x.npy", {1, 2, 3, 4});
  user.write_npy("y.npy", {10, 22, 36, 52});
  user.write("toy.hip", R"(#include <algorithm>
#include <limits>
#include <type_traits>
__constant__ float weights[ROOM];
__global__ void toy(const float* x, float* y) {
  const int i = blockIdx.x;
  y[i] = std::min(x[i] * weights[i], ROOM == 5 ? 50.0f : std::numeric_limits<float>::max());
})");
  const Result run = user.tune(R"(
params = [{ name = "ROOM", values = [4, 3, 5, 64] }]
kernels = [{ file = "toy.hip", name = "toy", block = [1], grid = ["n"], args = ["x", "y"] }]
[primitive]
name = "toy"
fields = ["n"]
tensors.x = { type = "fp32", size = "n", file = "x.npy" }
tensors.w = { type = "fp32", size = "n", fill = "10 + i", constant = "weights" }
tensors.y = { type = "fp32", size = "n", role = "output", expected = "y.npy" })");
  INFO(run.err);
  REQUIRE(run.status == 0);
  auto trials = user.trials();
  CHECK(trials["4"]["status"] == "ok");
  CHECK(trials["64"]["status"] == "ok");
  CHECK_CONTAINS(trials["3"]["log"], "'weights' has 12 bytes, too few for its tensor of 16");
  CHECK_CONTAINS(trials["5"]["log"], "y[3]: got 50, expected 52");
}

TEST_CASE("each config is checked against the reference for its own values") {
  User user;
  user.write("plain.hip", "__global__ void plain(const float* x, float* y) { y[blockIdx.x] = STEPS * x[blockIdx.x]; }");
  user.write("toy.hip",
             "__global__ void toy(const float* x, float* y) { y[blockIdx.x] = (STUCK ? 1 : STEPS) * x[blockIdx.x]; }");
  const Result run = user.tune(R"(work = "STEPS"
params = [{ name = "STUCK", values = [0, 1] }, { name = "STEPS", values = [1, 2, 3] }]
kernels = [{ file = "toy.hip", name = "toy", block = [1], grid = ["n"], args = ["x", "y"] }]
[primitive]
name = "toy"
fields = ["n"]
depends_on = ["STEPS"]
tensors.x = { type = "fp32", size = "n" }
tensors.y = { type = "fp32", size = "n", role = "output" }
reference = { file = "plain.hip", name = "plain", block = [1], grid = ["n"], args = ["x", "y"] })");
  INFO(run.err);
  REQUIRE(run.status == 0);
  auto trials = user.trials();
  for (const std::string config : {"0,1", "0,2", "0,3", "1,1"}) CHECK(trials[config]["status"] == "ok");
  for (const std::string config : {"1,2", "1,3"}) CHECK(trials[config]["status"] == "wrong_output");
}

TEST_CASE("what the host cannot run is said once, unless a parameter switches it off") {
  User user;
  user.write_npy("y.npy", {1, 1, 1, 1});
  user.write("toy.hip", R"(__global__ void toy(float* y) {
#if MATRIX
  __builtin_amdgcn_mfma_f32_4x4x1f32(0, 0, 0, 0, 0, 0);
#endif
  y[blockIdx.x] = 1;
})");
  SECTION("every config needs a GPU") {
    const Result run = user.tune(gpu_only_solver("[1, 2]"));
    CHECK(run.status == 1);
    CHECK_CONTAINS(run.err, "the host back end cannot run matrix instructions");
    CHECK(user.trials().empty());
  }
  SECTION("only the configs that are tried do") {
    const Result run = user.tune(gpu_only_solver("[1, 0]"), "max_configs = 1");
    CHECK_CONTAINS(run.err, "every config failed: 1 compile_failed");
    CHECK_CONTAINS(user.trials()["1,1"]["log"], "the host back end cannot run matrix instructions");
  }
}

TEST_CASE("the command example is tuned") {
  if (skipped_unless(fs::exists("/usr/bin/python3"), "python3 is not installed")) return;
  User user;
  const Result run =
      user.run({"run", source_path("examples/command/campaign.toml"), "--backend", "host", "--allow-commands"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK(user.trials().size() == 4);
  for (const auto& [config, trial] : user.trials()) CHECK(trial.at("status") == "ok");
  CHECK(user.table({"best"}).size() == 1);
  CHECK(user.survivors().empty());
}

}  // namespace tunefarm::test
