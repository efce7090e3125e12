#include "spec/problem/conv.h"
#include "spec/solver/bound_solver.h"
#include "tests/sysdb/library/invented_db.h"
#include "tests/system/solvers/primitives/shapes.h"

using namespace tunefarm;
using namespace tunefarm::test;

namespace {

Problem seeded_conv(Random& random) {
  const auto one_of = [&](std::initializer_list<std::int64_t> values) {
    return values.begin()[random.below(values.size())];
  };
  ConvProblem conv{.n = one_of({1, 8, 256}), .groups = one_of({1, 1, 4})};
  conv.c = conv.groups * one_of({1, 3, 16, 128});
  conv.k = conv.groups * one_of({1, 8, 64});
  conv.axes[1] = conv.axes[2] = {one_of({7, 28, 224}), one_of({1, 3, 3, 7}), one_of({0, 0, 1}), one_of({1, 1, 2})};
  conv.direction = static_cast<Direction>(random.below(3));
  conv.x = conv.w = conv.y = {static_cast<ConvType>(random.below(4)), static_cast<Layout>(random.below(2))};
  return to_problem(conv);
}

std::vector<Problem> seeded_problems() {
  std::vector<Problem> problems;
  for (std::uint64_t seed = 0; seed < seeds(6); ++seed) {
    Random random{seed};
    Shapes shapes{seed};
    const char* way = seed % 2 == 0 ? "backward" : "forward";
    for (int count = 0; count < 8; ++count) problems.push_back(seeded_conv(random));
    problems.insert(problems.end(), {shapes.gemm("fp32"), shapes.gemm("fp16", 64), shapes.pool(way, "fp32"),
                                     shapes.activ(way, "bf16"), shapes.bnorm("inference", "fp32"),
                                     shapes.bnorm(seed % 2 == 0 ? "backward" : "training", "fp32", 64)});
  }
  return problems;
}

}  // namespace

TEST_CASE("the library reads a manifest as the farm does") {
  Random random{7};
  const std::vector<Problem> problems = seeded_problems();
  for (const std::shared_ptr<const Solver>& solver : builtin_solvers()) {
    const BoundSolver bound{solver};
    std::map<std::string, Hash> keys_by_identity;
    for (const Problem& problem : problems) {
      INFO(solver->id << " at " << problem.key);
      const Instance farm{solver, problem, mi210};
      const auto primitive = bound.primitive_values(problem, device_scope(mi210));
      BoundInstance quick{bound, primitive.value_or(std::vector<Value>{})};
      const bool applies = primitive && quick.applies();
      if (farm.obstacle()) {
        REQUIRE((!applies || farm.obstacle()->starts_with("no config is valid")));
        continue;
      }
      REQUIRE(applies);
      REQUIRE(quick.default_config() == farm.default_config());
      REQUIRE(quick.efficiency() == farm.efficiency());
      const Space space = farm.space();
      for (int count = 0; count < 6; ++count) {
        const Config config = count == 0 ? farm.default_config().value() : space.at(random.below(space.size()));
        REQUIRE(bound.parse_config(serialize(config)) == config);
        REQUIRE(quick.accepts(config) == farm.parse_config(serialize(config)).has_value());
        if (!quick.accepts(config)) continue;
        const Program expected = farm.program(config);
        const Program program = quick.launches(config);
        REQUIRE(program.launches == expected.launches);
        REQUIRE(program.workspace_bytes == expected.workspace_bytes);
        const Hash key = build_key(expected, mi210, {});
        REQUIRE(keys_by_identity.emplace(quick.code_identity(program), key).first->second == key);
        REQUIRE(quick.cost(config) == farm.cost(config));
      }
    }
    CHECK(!keys_by_identity.empty());
  }
}

TEST_CASE("every answer is applicable and valid, and launches what the farm would") {
  const api::Library library{{.arch = mi210.arch, .compute_units = mi210.compute_units}};
  int answered = 0;
  for (const Problem& problem : seeded_problems()) {
    for (const std::uint64_t limit : {std::uint64_t{0}, TUNEFARM_ANY_WORKSPACE}) {
      INFO(problem.key);
      const api::Answer* answer = library.lookup(problem.key, {limit});
      REQUIRE((answer == nullptr) == contains(problem.key, "FP64"));
      if (answer == nullptr) continue;
      ++answered;
      const Instance farm{find_builtin_solver(answer->solver), problem, mi210};
      REQUIRE(!farm.obstacle());
      std::vector<Launch> launches;
      for (const api::Kernel* kernel : std::span{answer->kernels, answer->kernel_count}) {
        Launch& launch = launches.emplace_back(Launch{.shared_bytes = static_cast<std::int64_t>(kernel->shared_bytes)});
        std::ranges::copy(kernel->grid, launch.grid.begin());
        std::ranges::copy(kernel->block, launch.block.begin());
        for (const tunefarm_argument& each : std::span{kernel->arguments, kernel->argument_count}) {
          const Bytes scalar{{reinterpret_cast<const char*>(&each.scalar), each.size}};
          launch.arguments.push_back(each.buffer != nullptr ? Argument{each.buffer} : Argument{"", scalar});
          REQUIRE(each.offset % each.size == 0);
        }
      }
      REQUIRE(launches == farm.program(farm.parse_config(answer->config).value()).launches);
      REQUIRE(answer->workspace_bytes <= limit);
    }
  }
  CHECK(answered > 0);
}
