#include <numeric>
#include <set>

#include "miopen/logs/problem_list.h"
#include "spec/solver/manifest.h"
#include "tests/spec/solver/runner/solver_runner.h"
#include "tests/support/test.h"
#include "tests/system/solvers/conv/shapes.h"

namespace tunefarm {
namespace {

using test::directions;

struct Subject {
  std::string id;
  std::span<const Direction> directions;
  std::string large;  // Has whole tiles, part of one on each side, and several steps.
};

const std::vector<Subject>& subjects() {
  constexpr std::span all{directions};
  static const std::vector<Subject> subjects{
      {"Conv1x1", all.first(2), "-n 3 -c 150 -k 140 -H 37 -W 39 -y 1 -x 1 -u 2 -v 2 -F 2"},
      {"ConvDepthwise", all, "-n 2 -c 70 -k 70 -g 70 -H 33 -W 35 -y 5 -x 5 -p 2 -q 2 -u 2 -v 2 -F 4"},
      {"ConvDirect", all.first(2), "-n 2 -c 19 -k 35 -H 70 -W 75 -y 7 -x 7 -p 3 -q 3 -u 2 -v 2 -F 1"},
      {"ConvIm2colGemm", all.first(1), "-n 2 -c 21 -k 140 -H 17 -W 19 -y 3 -x 3 -p 1 -q 1 -F 1"},
      {"ConvImplicitGemmSplitK", all.last(1), "-n 2 -c 15 -k 131 -H 33 -W 32 -y 3 -x 3 -p 1 -q 1 -F 4"},
      {"ConvNaive", all, "-n 2 -c 5 -k 7 -H 40 -W 41 -y 9 -x 9 -p 4 -q 4 -u 4 -v 2 -l 2 -j 3 -F 2"},
      {"ConvWinograd", all.first(2), "-n 2 -c 140 -k 135 -H 19 -W 17 -y 3 -x 3 -p 1 -q 1 -F 1"},
  };
  return subjects;
}

Problem driver_problem(const std::string& flags) {
  ProblemList list{{}, std::nullopt};
  list.add_line("MIOpenDriver conv " + flags, "test");
  return list.problems().at(0).problem;
}

// The first three seeds have each of the solver's directions and each type, and nine have every pair of them.
Problem random_problem(const Subject& subject, std::uint64_t seed, const Target& target) {
  Random random{scramble(seed)};
  const Direction direction = subject.directions[seed % subject.directions.size()];
  const ConvType type = test::float_types.at((seed + seed / std::lcm(subject.directions.size(), 3)) % 3);
  for (int attempt = 0; attempt < 10000; ++attempt) {
    Problem problem = to_problem(test::random_conv(random, direction, type));
    if (!Instance{test::builtin_solver(subject.id), problem, target}.obstacle()) return problem;
  }
  throw Error{"{} applies to no random problem in direction {}", subject.id, name_of(direction)};
}

void check_configs(test::SolverRunner& runner, const std::string& id, const Problem& problem, std::size_t others,
                   std::uint64_t seed) {
  CAPTURE(id, seed, problem.key);
  const Instance instance{test::builtin_solver(id), problem, runner.target()};
  REQUIRE(instance.obstacle().value_or("none") == "none");
  Random random{seed};
  std::vector<Config> configs = test::random_configs(instance, others, random);
  const Config usual = instance.default_config().value();
  if (std::ranges::find(configs, usual) == configs.end()) configs.push_back(usual);
  const std::vector<std::string> verdicts = runner.verify(instance, configs);
  for (std::size_t i = 0; i < configs.size(); ++i) {
    CAPTURE(serialize(configs[i]));
    CHECK(verdicts.at(i) == "ok");
  }
}

void check_against_reference(std::string_view id) {
  const Subject& subject = *std::ranges::find(subjects(), id, &Subject::id);
  test::SolverRunner runner;
  for (std::uint64_t seed = 0; seed < test::shapes_to_try(3); ++seed) {
    check_configs(runner, subject.id, random_problem(subject, seed, runner.target()), 1, seed);
  }
  check_configs(runner, subject.id, driver_problem(subject.large), 2, 0);
}

TEST_CASE("Conv1x1 agrees with the reference") { check_against_reference("Conv1x1"); }
TEST_CASE("ConvDepthwise agrees with the reference") { check_against_reference("ConvDepthwise"); }
TEST_CASE("ConvDirect agrees with the reference") { check_against_reference("ConvDirect"); }
TEST_CASE("ConvIm2colGemm agrees with the reference") { check_against_reference("ConvIm2colGemm"); }
TEST_CASE("ConvImplicitGemmSplitK agrees with the reference") { check_against_reference("ConvImplicitGemmSplitK"); }
TEST_CASE("ConvNaive agrees with the reference") { check_against_reference("ConvNaive"); }
TEST_CASE("ConvWinograd agrees with the reference") { check_against_reference("ConvWinograd"); }

TEST_CASE("the reference on the CPU agrees with ConvNaive") {
  auto solver = std::make_shared<Solver>(*test::builtin_solver("ConvNaive"));
  solver->primitive.reference.reset();
  test::SolverRunner runner;
  for (std::uint64_t seed = 0; seed < test::shapes_to_try(9); ++seed) {
    const Problem problem = random_problem({"ConvNaive", directions}, seed, runner.target());
    CAPTURE(problem.key);
    const Instance instance{solver, problem, runner.target()};
    CHECK(runner.verify(instance, std::vector<Config>{instance.default_config().value()}).at(0) == "ok");
  }
}

// The ids of the solvers that apply, each checked to have a default that can launch.
std::set<std::string> solvers_for(const Problem& problem, const Target& target = named_target("sm_90")) {
  std::set<std::string> ids;
  for (const auto& solver : builtin_solvers()) {
    if (solver->primitive.name != conv_name) continue;
    CAPTURE(solver->id, problem.key, target.arch);
    const Instance instance{solver, problem, target};
    if (instance.obstacle()) continue;
    ids.insert(solver->id);
    const std::optional<Config> config = instance.default_config();
    REQUIRE(config);
    CHECK(instance.space().find(serialize(*config)));
    for (const Launch& launch : instance.program(*config).launches) {
      CHECK(launch_obstacle(launch, {}, target).value_or("none") == "none");
    }
  }
  return ids;
}

TEST_CASE("every conv solver that applies has a default that can launch") {
  Random random{1};
  std::vector<Problem> problems;
  for (std::size_t i = 0; i < 600; ++i) {
    problems.push_back(to_problem(test::random_conv(random, directions.at(i % 3), ConvType::fp16)));
  }
  for (const std::string direction : {"1", "2", "4"}) {
    for (const std::string flags : {
             "-n 1 -c 1 -k 1 -H 46340 -W 46340 -y 1 -x 1",
             "-n 1 -c 1 -k 2147483647 -H 1 -W 1 -y 1 -x 1",
             "-n 2147483647 -c 1 -k 1 -H 1 -W 1 -y 1 -x 1",
             "-n 1 -c 800000 -k 800000 -g 100000 -H 5 -W 5 -y 1 -x 1 -u 2 -v 2",
             "-n 1 -c 3 -k 64 -H 224 -W 224 -y 15 -x 15 -u 4 -v 4",
             "-n 20000000 -c 3 -k 3 -H 5 -W 5 -y 3 -x 3 -p 1 -q 1",
             "-n 256 -c 64 -k 64 -H 112 -W 112 -y 3 -x 3 -p 1 -q 1",
             "-n 1000000 -c 1000 -k 1000 -H 500 -W 500 -y 300 -x 300",
         }) {
      problems.push_back(driver_problem(fmt::format("{} -F {}", flags, direction)));
    }
  }
  for (const Problem& problem : problems) {
    for (const Target& target : {named_target("sm_90"), named_target("gfx90a")}) {
      CHECK(solvers_for(problem, target).contains("ConvNaive"));
    }
  }
}

TEST_CASE("conv solvers apply only where they could win") {
  const auto specialists = [](const std::string& flags) {
    std::string ids;
    for (const std::string& id : solvers_for(driver_problem("-n 8 -H 28 -W 28 " + flags))) {
      if (id != "ConvNaive" && id != "ConvImplicitGemm") ids += ids.empty() ? id : " " + id;
    }
    return ids;
  };
  CHECK(specialists("-c 64 -k 64 -y 1 -x 1 -F 1") == "Conv1x1");
  CHECK(specialists("-c 64 -k 64 -y 3 -x 3 -F 1") == "ConvDirect ConvIm2colGemm ConvWinograd");
  CHECK(specialists("-c 256 -k 256 -y 3 -x 3 -F 2") == "ConvWinograd");
  CHECK(specialists("-c 64 -k 64 -y 3 -x 3 -u 2 -v 2 -F 2").empty());
  CHECK(specialists("-c 64 -k 64 -y 3 -x 3 -F 4") == "ConvImplicitGemmSplitK");
  CHECK(specialists("-c 64 -k 64 -g 64 -y 3 -x 3 -F 1") == "ConvDepthwise");
}

TEST_CASE("only ConvNaive takes a tensor of 2^31 elements") {
  for (const std::string flags : {"-y 1 -x 1 -F 1", "-y 3 -x 3 -F 2", "-y 3 -x 3 -F 4", "-y 3 -x 3 -g 64 -F 1"}) {
    CHECK(solvers_for(driver_problem("-n 512 -c 64 -k 64 -H 256 -W 256 " + flags)) ==
          std::set<std::string>{"ConvNaive"});
  }
}

TEST_CASE("one build of ConvNaive serves every shape, layout and direction") {
  const Target target = named_target("gfx90a");
  const auto key = [&](std::uint64_t seed, ConvType type) {
    Random random{seed};
    const Problem problem = to_problem(test::random_conv(random, directions.at(seed % 3), type));
    return build_key(Instance{test::builtin_solver("ConvNaive"), problem, target}.program({}), target, {}).hex;
  };
  for (std::uint64_t seed = 1; seed < 10; ++seed) CHECK(key(seed, ConvType::fp16) == key(0, ConvType::fp16));
  CHECK(key(0, ConvType::bf16) != key(0, ConvType::fp16));
}

TEST_CASE("every conv line of MIOpen's command lists has a tunable solver") {
  const fs::path folder = test::shared_data("miopen/commands");
  if (test::skipped_without(folder)) return;
  ProblemList list{{}, std::nullopt};
  for (const fs::directory_entry& file : fs::directory_iterator{folder}) list.add_file(file.path());
  std::size_t convs = 0;
  for (const WeightedProblem& entry : list.problems()) {
    if (entry.problem.primitive != conv_name) continue;
    ++convs;
    CAPTURE(entry.problem.key);
    CHECK(std::ranges::any_of(solvers_for(entry.problem),
                              [](const std::string& id) { return !test::builtin_solver(id)->params.empty(); }));
  }
  CHECK(convs > 100);
}

TEST_CASE("hiprtc compiles the default of every conv solver, with its sums in registers") {
  test::SolverRunner runner{Backend::hip};
  const Target target = named_target("gfx90a");
  for (const Subject& subject : subjects()) {
    CAPTURE(subject.id);
    const Instance instance{test::builtin_solver(subject.id), driver_problem(subject.large), target};
    const Program program = instance.program(instance.default_config().value());
    const executor::Compiled compiled = runner.compile(program, target);
    for (std::size_t i = 0; i < program.launches.size(); ++i) {
      const Resources& used = compiled.kernels.at(i).resources;
      CHECK(used.scratch_bytes == 0);
      CHECK(launch_obstacle(program.launches[i], used, target).value_or("none") == "none");
    }
  }
}

}  // namespace
}  // namespace tunefarm
