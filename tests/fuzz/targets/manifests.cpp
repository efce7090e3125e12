#include "client/input.h"
#include "common/base/text.h"
#include "spec/kinds/miopen/kind.h"
#include "spec/solver/bound_solver.h"
#include "spec/solver/manifest.h"
#include "tests/fuzz/targets/targets.h"

namespace tunefarm::fuzz {
namespace {

using SolverPointer = std::shared_ptr<const Solver>;

const std::vector<SolverPointer>& sample_solvers() {
  static const std::vector<SolverPointer> samples = [] {
    std::vector<SolverPointer> all = builtin_solvers();
    for (const char* name : {"rowsum/rowsum.toml", "rmsnorm/rmsnorm.toml", "command/transpose.toml"}) {
      all.push_back(load_solver(example_path(name)));
    }
    all.push_back(client::InputOptions{.input = example_path("t1/smooth.json")}.load().solvers.at(0));
    return all;
  }();
  return samples;
}

Problem problem_for(const Primitive& primitive) {
  static const Campaign builtin = client::InputOptions{.input = example_path("every_solver.txt")}.load();
  for (const WeightedProblem& each : builtin.problems) {
    if (primitive.is_builtin && each.problem.primitive == primitive.name) return each.problem;
  }
  Problem problem{.primitive = primitive.name};
  for (const std::string& field : primitive.fields) problem.fields[field] = field == "dtype" ? Value{"fp32"} : 256;
  return problem;
}

void apply_to_a_problem(const SolverPointer& solver) {
  const Target target = named_target("gfx90a:104");
  const Problem problem = problem_for(solver->primitive);
  const Instance instance{solver, problem, target};
  const std::optional<Config> config = instance.obstacle() ? std::nullopt : instance.default_config();
  if (!config || solver->kind->is_library()) return;
  expect(instance.parse_config(serialize(*config)) == config, "the default's perf config reads back");
  const Program program = instance.program(*config);
  accepts([&] { return std::tuple{instance.tensors(), instance.tolerance(), instance.reference(*config)}; });
  accepts([&] { return std::pair{instance.cost(*config), instance.efficiency()}; });
  if (!solver->kind->is_compiled) return;

  const BoundSolver bound{solver};
  BoundInstance quick{bound, bound.primitive_values(problem, device_scope(target)).value()};
  expect(quick.applies() && quick.launches(*config).launches == program.launches,
         "the library launches what the farm did");
}

bool read_manifest(std::string_view input) {
  static Bundle bundle = [] {
    Bundle all{"input.toml"};
    for (const SolverPointer& each : sample_solvers()) all.files.merge(std::map{each->bundle.files});
    return all;
  }();
  bundle.files[bundle.manifest_name] = {std::string{input}};
  SolverPointer solver;
  if (!accepts([&] { solver = load_solver(bundle); })) return false;
  const SolverPointer sent = load_solver(solver->bundle);
  expect(sent->content_hash == solver->content_hash && sent->verification_hash == solver->verification_hash,
         "a worker reads the same solver from its bundle");
  accepts([&] { apply_to_a_problem(solver); });
  return true;
}

Seeds manifest_seeds() {
  Seeds seeds{miopen_solver("ConvDirectNaiveConvFwd", "Direct")->bundle.files.begin()->second.data};
  for (const SolverPointer& each : sample_solvers()) {
    seeds.push_back(each->bundle.files.at(each->bundle.manifest_name).data);
  }
  return seeds;
}

// These files name others, and a fuzzer is to read only its own.
bool may_name_outside_files(std::string_view input) {
  constexpr auto signs = names("\"/", "'/", "\n/", "..", "\\");
  return std::ranges::any_of(signs, [&](std::string_view sign) { return input.find(sign) != std::string_view::npos; });
}

bool read_campaign(std::string_view input) {
  [[maybe_unused]] static const bool has_neighbours = [] {
    for (const fs::path name : {"rowsum/rowsum.toml", "rowsum/rowsum.hip", "t1/smooth.cu"}) {
      fs::copy_file(example_path(name), scratch_path(name.filename().string()));
    }
    return !scratch_file("list.txt", "gemm m=64 n=64 k=64\n").empty();
  }();
  if (may_name_outside_files(input)) return false;
  const fs::path path = scratch_file(trim(input).starts_with('{') ? "input.json" : "input.toml", input);
  Campaign campaign;
  if (!accepts([&] { campaign = client::InputOptions{.input = path}.load(); })) return false;
  expect(!campaign.problems.empty(), "a campaign has a problem");
  for (const WeightedProblem& each : campaign.problems) {
    expect(Problem::from_key(each.problem.key).fields == each.problem.fields, "a key holds its whole problem");
  }
  return true;
}

Seeds campaign_seeds() {
  return {content_of(example_path("rowsum/campaign.toml")), content_of(example_path("t1/smooth.json")), R"(
name = "settings"
solvers = ["GemmTiled"]
problem_files = ["list.txt", { file = "list.txt", tags = ["a"] }]
targets = ["gfx90a:xnack-:104", "sm_90", "host"]
tags = ["a"]
algorithms = ["gemm"]
strategy = "random"
seed = 3
priority = -1
max_configs = 10
max_time = "10m"
budget = "1.5h"
run_timeout = "5s"
max_workspace = "64MiB"
timing = "warm"
)"};
}

}  // namespace

const FuzzTarget manifests{"manifests", read_manifest, manifest_seeds};
const FuzzTarget campaigns{"campaigns", read_campaign, campaign_seeds};

}  // namespace tunefarm::fuzz
