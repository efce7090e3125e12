#include "common/base/text.h"
#include "spec/problem/conv.h"
#include "spec/solver/manifest.h"
#include "tests/spec/solver/runner/solver_runner.h"
#include "tests/support/test.h"

namespace tunefarm {
namespace {

constexpr std::array directions{Direction::forward, Direction::backward_data, Direction::backward_weights};

// More of them for a longer run: TUNEFARM_TEST_SHAPES=300.
std::uint64_t shapes_to_try(std::uint64_t usual) {
  return parse_number<std::uint64_t>(environment("TUNEFARM_TEST_SHAPES")).value_or(usual);
}

// Any 9 seeds in a row cover each direction in each type.
ConvProblem random_conv(std::uint64_t seed) {
  Random random{seed};
  const auto up_to = [&](std::uint64_t most) { return static_cast<std::int64_t>(1 + random.below(most)); };
  ConvProblem conv{.n = up_to(3), .spatial_dim = seed % 4 == 3 ? 3 : 2, .direction = directions.at(seed % 3)};
  conv.groups = random.below(2) == 0 ? 1 : up_to(4);
  conv.c = conv.groups * up_to(random.below(3) == 0 ? 3 : 40 / conv.groups);
  conv.k = conv.groups * up_to(random.below(3) == 0 ? 3 : 40 / conv.groups);
  for (ConvAxis& axis : std::span{conv.axes}.last(conv.spatial_dim)) {
    axis = {up_to(conv.spatial_dim == 3 ? 6 : 14), up_to(4), up_to(3) - 1, up_to(3),
            random.below(2) == 0 ? 1 : up_to(4)};
  }
  const std::vector layouts = conv.spatial_dim == 3 ? std::vector{Layout::ncdhw, Layout::ndhwc}
                                                    : std::vector{Layout::nchw, Layout::nhwc, Layout::chwn};
  for (ConvTensor* tensor : {&conv.x, &conv.w, &conv.y}) {
    *tensor = {std::array{ConvType::fp32, ConvType::fp16, ConvType::bf16}.at(seed / 3 % 3),
               layouts[random.below(layouts.size())]};
  }
  return conv;
}

ConvProblem square(std::int64_t n, std::int64_t c, std::int64_t k, const ConvAxis& axis, Direction direction) {
  return {.n = n, .c = c, .k = k, .axes = {ConvAxis{}, axis, axis}, .direction = direction};
}

Instance implicit_gemm(const ConvProblem& conv, const Target& target = named_target("sm_90")) {
  return {test::builtin_solver("ConvImplicitGemm"), to_problem(conv), target};
}

void check_configs(test::SolverRunner& runner, const Instance& instance, std::size_t count, std::uint64_t seed) {
  Random random{seed};
  std::vector<Config> configs = test::random_configs(instance, count, random);
  configs.push_back(instance.default_config().value());
  const std::vector<std::string> verdicts = runner.verify(instance, configs);
  for (std::size_t i = 0; i < configs.size(); ++i) {
    CAPTURE(serialize(configs[i]));
    CHECK(verdicts.at(i) == "ok");
  }
}

TEST_CASE("the conv reference agrees with a plain loop") {
  test::SolverRunner runner;
  const auto loop = load_solver(test::source_path("tests/spec/solver/conv_loop.toml"));
  for (std::uint64_t seed = 0; seed < shapes_to_try(9); ++seed) {
    const Problem problem = to_problem(random_conv(seed));
    CAPTURE(seed, problem.key);
    CHECK(runner.verify({loop, problem, runner.target()}, std::vector<Config>{{0}}).at(0) == "ok");
  }
  for (const Direction direction : directions) {
    const Instance instance{loop, to_problem(square(1, 4, 4, {6, 3}, direction)), runner.target()};
    CHECK_CONTAINS(runner.verify(instance, std::vector<Config>{{1}}).at(0), "wrong_output");
  }
}

TEST_CASE("implicit GEMM agrees with the reference on random shapes and configs") {
  test::SolverRunner runner;
  for (std::uint64_t seed = 0; seed < shapes_to_try(9); ++seed) {
    const ConvProblem conv = random_conv(seed);
    CAPTURE(seed, to_problem(conv).key);
    check_configs(runner, implicit_gemm(conv, runner.target()), 1, seed);
  }
}

TEST_CASE("implicit GEMM is right over several large tiles, and with no bounds to check") {
  test::SolverRunner runner;
  for (const Direction direction : directions) {
    CAPTURE(name_of(direction));
    check_configs(runner, implicit_gemm(square(2, 150, 140, {23, 1, 0, 2}, direction), runner.target()), 2, 1);
  }
}

TEST_CASE("implicit GEMM is right when its slices overflow the grid's y axis") {
  test::SolverRunner runner;
  ConvProblem conv = square(1, 66000, 66000, {}, Direction::forward);
  conv.groups = 66000;
  const Instance instance = implicit_gemm(conv, runner.target());
  const std::vector<Config> configs{instance.default_config().value()};
  CHECK(instance.program(configs[0]).launches.at(0).grid == Extent{1, 65535, 2});
  CHECK(runner.verify(instance, configs).at(0) == "ok");
}

TEST_CASE("the default of implicit GEMM is in the space and can launch, whatever the problem") {
  std::vector<ConvProblem> problems;
  for (std::uint64_t seed = 0; seed < 200; ++seed) problems.push_back(random_conv(seed));
  for (const Direction direction : directions) {
    problems.push_back(square(1, 1, 1, {}, direction));
    problems.push_back(square(1, 1, 1, {46340}, direction));
    problems.push_back(square(1, 1, 1, {46340, 1, 0, 46340}, direction));
    problems.push_back(square(1, INT32_MAX, 1, {}, direction));
    problems.push_back(square(1, 1, INT32_MAX, {}, direction));
    problems.push_back(square(256, 3, 64, {224, 7, 3, 2}, direction));
  }
  for (const ConvProblem& conv : problems) {
    for (const Target& target : {named_target("sm_90"), named_target("gfx90a")}) {
      CAPTURE(to_problem(conv).key, target.arch);
      const Instance instance = implicit_gemm(conv, target);
      REQUIRE(instance.obstacle().value_or("none") == "none");
      const std::optional<Config> config = instance.default_config();
      REQUIRE(config);
      CHECK(instance.space().find(serialize(*config)));
      CHECK(launch_obstacle(instance.program(*config).launches.at(0), {}, target).value_or("none") == "none");
      CHECK(launch_obstacle(instance.reference({})->launches.at(0), {}, target).value_or("none") == "none");
    }
  }
}

TEST_CASE("implicit GEMM has hundreds of configs for ResNet layers") {
  for (const Direction direction : directions) {
    for (const ConvProblem& conv : {square(1, 64, 64, {56, 3, 1}, direction), square(1, 512, 2048, {7}, direction),
                                    square(256, 256, 256, {28, 3, 1, 2}, direction)}) {
      CAPTURE(to_problem(conv).key);
      CHECK(implicit_gemm(conv, named_target("gfx90a")).space().count(UINT64_MAX, UINT64_MAX).value() >= 200);
    }
  }
}

TEST_CASE("implicit GEMM declines what it cannot compute, and says why") {
  ConvProblem conv = square(1024, 64, 64, {224}, Direction::forward);
  CHECK_CONTAINS(implicit_gemm(conv).obstacle().value(), "2**31");
  conv.suffix = "_ciFP8";
  CHECK_CONTAINS(implicit_gemm(conv).obstacle().value(), "suffix");
  conv.w.layout = Layout::nchw_vectors;
  CHECK_CONTAINS(implicit_gemm(conv).obstacle().value(), "w_layout");
  conv.x.type = ConvType::fp8;
  CHECK_CONTAINS(implicit_gemm(conv).obstacle().value(), "x_type");
}

TEST_CASE("hiprtc compiles the conv kernels within the shared memory that the constraint counts") {
  test::SolverRunner runner{Backend::hip};
  const Target target = named_target("gfx90a");
  for (const std::uint64_t seed : {0, 4, 8}) {
    const Instance instance = implicit_gemm(random_conv(seed), target);
    const Config config = instance.default_config().value();
    CAPTURE(seed, serialize(config));
    CHECK(runner.compile(instance.reference({}).value(), target).kernels.size() == 1);
    const std::int64_t m = config[0].integer(), n = config[1].integer(), k = config[2].integer();
    const Resources used = runner.compile(instance.program(config), target).kernels.at(0).resources;
    CHECK(used.shared_bytes > 0);
    CHECK(used.shared_bytes <= 4 * k * (m + n + 8) + 20 * (m + 2 * k));
    CHECK(used.scratch_bytes == 0);
  }
}

TEST_CASE("every config of the RowSum example agrees with its reference") {
  test::SolverRunner runner;
  const Instance instance{load_solver(test::source_path("examples/rowsum/rowsum.toml")),
                          Problem::from_key("rowsum rows=70 cols=1100"), runner.target()};
  check_configs(runner, instance, 15, 1);
}

}  // namespace
}  // namespace tunefarm
