#include "miopen/logs/problem_list.h"
#include "spec/solver/manifest.h"
#include "tests/spec/solver/runner/solver_runner.h"
#include "tests/support/test.h"
#include "tests/system/solvers/primitives/shapes.h"

namespace tunefarm::test {
namespace {

constexpr std::array dtypes{"fp32", "fp16", "bf16"};

// Differs between seeds that choose the same mode.
const char* dtype_for(std::uint64_t seed) { return dtypes.at((seed + seed / 3) % 3); }

Problem problem_of(std::string_view line) {
  ProblemList list{{}, {}};
  list.add_line(line, "test");
  return list.problems().front().problem;
}

// Checks the default config and a random one.
void check_solver(SolverRunner& runner, std::string_view id, const Problem& problem, std::uint64_t seed) {
  Random random{seed};
  Target target = runner.target();
  target.compute_units = 1 + static_cast<int>(random.below(12));
  CAPTURE(id, problem.key, seed, target.compute_units);
  const Instance instance{builtin_solver(id), problem, target};
  REQUIRE(instance.obstacle().value_or("").empty());
  std::vector<Config> configs = random_configs(instance, 1, random);
  configs.push_back(instance.default_config().value());
  const std::vector<std::string> verdicts = runner.verify(instance, configs);
  for (std::size_t i = 0; i < configs.size(); ++i) {
    CAPTURE(serialize(configs[i]));
    CHECK(verdicts.at(i) == "ok");
  }
}

// Returns how many solvers apply.
int check_defaults(const Problem& problem, const Target& target) {
  int applicable = 0;
  for (const auto& solver : builtin_solvers()) {
    const Instance instance{solver, problem, target};
    if (instance.obstacle()) continue;
    ++applicable;
    CAPTURE(solver->id, problem.key);
    const std::optional<Config> config = instance.default_config();
    REQUIRE(config);
    for (const Launch& launch : instance.program(*config).launches) {
      CHECK(launch_obstacle(launch, {}, target).value_or("").empty());
    }
  }
  return applicable;
}

TEST_CASE("the gemm solvers agree with the reference") {
  SolverRunner runner;
  for (std::uint64_t seed = 0; seed < seeds(4); ++seed) {
    Shapes shapes{seed};
    check_solver(runner, "GemmTiled", shapes.gemm(dtype_for(seed)), seed);
    check_solver(runner, "GemmSplitK", shapes.gemm(dtype_for(seed + 1), 32), seed);
    check_solver(runner, "GemmStreamK", shapes.gemm(dtype_for(seed + 2), 9), seed);
  }
  // One tile that many blocks share.
  check_solver(runner, "GemmStreamK", problem_of("gemm m=1 n=3 k=1001 beta=2"), 1);
}

TEST_CASE("the bnorm solvers agree with the reference") {
  SolverRunner runner;
  for (std::uint64_t seed = 0; seed < seeds(3); ++seed) {
    Shapes shapes{seed};
    check_solver(runner, "BnormInference", shapes.bnorm("inference", dtype_for(seed)), seed);
    for (const char* direction : {"training", "backward"}) {
      check_solver(runner, "BnormFused", shapes.bnorm(direction, dtype_for(seed)), seed);
      check_solver(runner, "BnormSplit", shapes.bnorm(direction, dtype_for(seed + 1), 128), seed);
    }
  }
  check_solver(runner, "BnormFused", problem_of("bnorm batch=2 c=64 h=9 w=9 mode=per_activation"), 1);
  check_solver(runner, "BnormFused", problem_of("bnorm c=3 h=1 w=1"), 1);
}

TEST_CASE("the pool solvers agree with the reference") {
  SolverRunner runner;
  for (std::uint64_t seed = 0; seed < seeds(3); ++seed) {
    Shapes shapes{seed};
    check_solver(runner, "PoolForward", shapes.pool("forward", dtype_for(seed)), seed);
    check_solver(runner, "PoolBackward", shapes.pool("backward", dtype_for(seed)), seed);
  }
  // Large windows of BF16 are full of ties.
  check_solver(runner, "PoolBackward",
               problem_of("pool c=4 h=30 w=30 win_h=16 win_w=16 stride_h=5 stride_w=5 direction=backward dtype=bf16"),
               1);
}

TEST_CASE("the activ solver agrees with the reference") {
  SolverRunner runner;
  for (std::uint64_t seed = 0; seed < seeds(activ_modes().size()); ++seed) {
    Shapes shapes{seed};
    check_solver(runner, "ActivElementwise", shapes.activ("forward", dtype_for(seed)), seed);
    check_solver(runner, "ActivElementwise", shapes.activ("backward", dtype_for(seed + 1)), seed);
  }
}

TEST_CASE("a reference that departs from its primitive's definition is rejected") {
  struct Mistake {
    std::string_view solver, problem, right, wrong, log;
  };
  SolverRunner runner;
  for (const Mistake& mistake : std::initializer_list<Mistake>{
           {"GemmTiled", "gemm m=9 n=7 k=4000 dtype=bf16", "i < k; ++i", "i < k - 1; ++i", "it gives c["},
           {"GemmTiled", "gemm m=90 n=70 k=3", "alpha * sum", "(index == m * n - 1) + sum", "it gives c[6299]"},
           {"ConvNaive", "MIOpenDriver conv -n 2 -c 3 -k 4 -H 9 -W 9 -y 3 -x 3 -F 1", "WLayout::at(k, c, td, th, tw)",
            "WLayout::at(k, c, td, tw, th)", "it gives y["},
           {"BnormFused", "bnorm batch=2 c=3 h=5 w=5", "samples - 1 : 1", "samples : 1", "it gives running_var["},
           {"PoolForward", "pool c=2 h=8 w=8 win_h=2 win_w=2", "]) > load(", "]) < load(", "it gives out["},
           {"ActivElementwise", "activ c=2 h=8 w=8 mode=softplus", "log(1 + exp(x))", "log(1.001 + exp(x))",
            "it gives out["}}) {
    CAPTURE(mistake.problem);
    const Instance instance{builtin_solver(mistake.solver), problem_of(mistake.problem), runner.target()};
    Program reference = instance.reference({}).value();
    std::string& source = reference.source.text.data;
    source.replace(source.find(mistake.right), mistake.right.size(), mistake.wrong);
    const executor::Reply reply = runner.prepare(instance, reference);
    CHECK(std::holds_alternative<executor::Rejected>(reply));
    CHECK_CONTAINS(executor::encode(reply), mistake.log);
  }
}

TEST_CASE("every problem has a solver, and every default config is valid and can launch") {
  Target target = named_target("sm_90");
  target.compute_units = 132;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Shapes shapes{seed};
    for (const Problem& problem :
         {shapes.gemm("fp16"), shapes.bnorm("training", "bf16"), shapes.bnorm("inference", "fp32"),
          shapes.pool("forward", "fp32"), shapes.pool("backward", "fp16"), shapes.activ("forward", "fp32")}) {
      CHECK(check_defaults(problem, target) > 0);
    }
  }
  for (const auto& [line, applicable] : {std::pair{"gemm m=1 n=1 k=1", 1},
                                         {"gemm batch=100000 m=8 n=1 k=64", 3},
                                         {"gemm m=1 n=1 k=2000000000", 3},
                                         {"gemm m=65536 n=32768 k=64", 0},
                                         {"bnorm batch=256 c=64 h=112 w=112 mode=per_activation", 2},
                                         {"bnorm batch=4096 c=64 h=112 w=112", 0},
                                         {"pool batch=4096 c=64 h=112 w=112 win_h=2 win_w=2", 0},
                                         {"activ batch=4096 c=64 h=112 w=112", 1}}) {
    CAPTURE(line);
    CHECK(check_defaults(problem_of(line), target) == applicable);
  }
}

TEST_CASE("every line of the real command lists is read and has a solver") {
  const fs::path folder = shared_data("miopen/commands");
  if (skipped_without(folder)) return;
  ProblemList list{{}, {}};
  for (const fs::path& file : fs::directory_iterator{folder}) list.add_file(file);
  CHECK_CONTAINS(list.summary(), " 0 skipped");
  for (const WeightedProblem& entry : list.problems()) {
    CAPTURE(entry.problem.key);
    const auto applies = [&](const auto& solver) {
      return !Instance{solver, entry.problem, named_target("gfx90a")}.obstacle();
    };
    CHECK(std::ranges::any_of(builtin_solvers(), applies));
  }
}

}  // namespace
}  // namespace tunefarm::test
