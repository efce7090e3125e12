#include "search/prediction/training.h"

#include <cmath>

#include "common/base/random.h"
#include "common/base/text.h"
#include "spec/solver/manifest.h"
#include "sysdb/native.h"
#include "sysdb/sqlite.h"
#include "tests/support/test.h"

namespace tunefarm::test {
namespace {

Problem gemm_problem(std::int64_t m, std::int64_t n, std::int64_t k, std::string_view dtype = "fp32") {
  return Problem::from_key(
      fmt::format("gemm batch=1 m={} n={} k={} trans_a=0 trans_b=0 alpha=1 beta=0 dtype={}", m, n, k, dtype));
}

// A solver whose config is the side of its tile. A larger tile does more in a step, and wastes more. FP16 takes half.
TunedShape invented_shape(std::int64_t m, std::int64_t n, std::int64_t k, std::string_view dtype = "fp32") {
  TunedShape shape{.problem = gemm_problem(m, n, k, dtype), .best = "16", .default_config = "16"};
  shape.cost = [=](const std::string& config) {
    const std::int64_t tile = std::stoll(config);
    return CostShape{((m + tile - 1) / tile) * ((n + tile - 1) / tile), k};
  };
  for (const std::string config : {"16", "32", "64", "128"}) {
    const double step = std::pow(std::stod(config), 1.6) * (dtype == "fp16" ? 0.5 : 1);
    shape.times[config] = Millis{nanoseconds(StreamK{2000, step}, shape.cost(config).value()) / 1e6};
    if (shape.times[config] < shape.times[shape.best]) shape.best = config;
  }
  return shape;
}

std::vector<TunedShape> invented_shapes(std::size_t count, std::uint64_t seed) {
  Random random{seed};
  const auto size = [&] { return std::llround(10 * std::pow(30, random.uniform())); };
  std::vector<TunedShape> shapes;
  while (shapes.size() < count) {
    const std::array sizes{size(), size(), size()};
    shapes.push_back(invented_shape(sizes[0], sizes[1], sizes[2], random.below(2) == 0 ? "fp32" : "fp16"));
  }
  return shapes;
}

TrainedModel trained_on(const std::vector<TunedShape>& shapes, const std::set<std::string>& banned = {}) {
  return train_model(shapes, banned, plan_model(shapes, banned, {}), 1);
}

class CountingSolver final : public SolverAtProblem {
 public:
  explicit CountingSolver(std::size_t refused) : refused_{refused} {}
  bool accepts(std::size_t config) override { return ++calls, config != refused_; }
  std::optional<CostShape> cost(std::size_t config) override { return CostShape{std::int64_t{1} << (10 * config), 3}; }
  std::optional<double> efficiency() override { return 0.5; }
  int calls = 0;

 private:
  std::size_t refused_;
};

}  // namespace

TEST_CASE("a portfolio covers the shapes, and is not the best configs on average") {
  const auto shape = [](double a, double b, double c, double d) {
    return TunedShape{.times = {{"a", Millis{a}}, {"b", Millis{b}}, {"c", Millis{c}}, {"d", Millis{d}}}};
  };
  const std::vector shapes{shape(1, 1.1, 9, 9), shape(1, 1.1, 9, 9), shape(3, 3, 1, 9)};
  CHECK(pick_portfolio(shapes, {"a", "b", "c", "d"}, 8) == std::vector<std::string>{"a", "c"});
  CHECK(pick_portfolio(shapes, {"a", "b", "c", "d"}, 1) == std::vector<std::string>{"a"});
}

TEST_CASE("the cost model is chosen where it holds, and its times are true for each data type") {
  const TrainedModel trained = trained_on(invented_shapes(30, 1));
  CHECK(trained.model.method == GuessMethod::cost_model);
  REQUIRE(trained.scores.size() == 4);
  CHECK(trained.held_out.size() == 4 * 30);
  const Predictor predictor{trained.model};
  for (const TunedShape& unseen : invented_shapes(50, 2)) {
    const ChosenConfig choice = choose_config(predictor, unseen).value();
    CHECK(unseen.times.at(choice.config) < 1.1 * unseen.least_time());
    CHECK(std::abs(std::log(choice.time / unseen.times.at(choice.config))) < 0.15);
  }
}

TEST_CASE("the nearest shape is chosen where the manifest's cost misleads, and the default where it is best") {
  std::vector<TunedShape> shapes;
  for (std::int64_t step = 0; step < 16; ++step) {
    const bool is_tall = step % 2 == 0;
    TunedShape shape{gemm_problem(is_tall ? 900 + step : 30, is_tall ? 30 : 900 + step, 64), is_tall ? "a" : "b"};
    shape.times = {{"a", Millis{is_tall ? 1 : 2}}, {"b", Millis{is_tall ? 2 : 1}}, {"c", Millis{3}}};
    shape.default_config = "c";
    shape.cost = [](const std::string& /*config*/) { return CostShape{}; };
    shapes.push_back(shape);
  }
  CHECK(trained_on(shapes).model.method == GuessMethod::nearest_shape);
  for (TunedShape& shape : shapes) {
    shape.default_config = shape.best = shape.problem.key;
    shape.times[shape.best] = Millis{0.5};
  }
  CHECK(trained_on(shapes).model.method == GuessMethod::efficiency);
}

TEST_CASE("trees learn what nearness cannot, and survive their encoding") {
  // The widest load that divides n is the fastest, and a wider one is the slowest.
  std::vector<TunedShape> shapes = invented_shapes(160, 4);
  for (TunedShape& shape : shapes) {
    shape = {.problem = shape.problem, .best = "1,plain"};
    for (const int width : {1, 2, 4, 8}) {
      const bool fits = shape.problem.fields.at("n").integer() % width == 0;
      shape.times[fmt::format("{},plain", width)] = Millis{fits ? 1 + 1.0 / width : 3};
      if (fits) shape.best = fmt::format("{},plain", width);
    }
  }
  const SolverModel trained = trained_on({shapes.begin() + 40, shapes.end()}).model;
  REQUIRE(trained.method == GuessMethod::trees);
  SolverModel decoded;
  decode_model(encode_model(trained), decoded);
  CHECK(decoded == trained);
  const Predictor predictor{decoded};
  CHECK(std::ranges::count_if(std::span{shapes}.first(40), [&](const TunedShape& shape) {
          return choose_config(predictor, shape).value().config == shape.best;
        }) >= 38);
  decoded.trees.back().questions[0].less = TreeInputs::end;
  CHECK_CONTAINS(message_of<Error>([&] { decode_model(encode_model(decoded), decoded); }), "a tree is out of range");
}

TEST_CASE("a default that is always best is timed by the cost model, where the efficiency estimate misleads") {
  const auto with_best_default = [](TunedShape shape) {
    shape.default_config = shape.best = shape.problem.key;
    shape.times[shape.best] = 0.9 * shape.least_time();
    shape.efficiency = shape.times.at("16") > Millis{0.1} ? 1 : 0.01;
    shape.accepts = [own = shape.best](const std::string& config) { return config == own || config.size() < 4; };
    shape.cost = [cost = shape.cost](const std::string& config) { return cost(config.size() < 4 ? config : "16"); };
    return shape;
  };
  std::vector<TunedShape> shapes;
  std::ranges::transform(invented_shapes(30, 8), std::back_inserter(shapes), with_best_default);
  const SolverModel model = trained_on(shapes).model;
  CHECK(model.method == GuessMethod::efficiency);
  CHECK(model.timed_by == GuessMethod::cost_model);
  const TunedShape unseen = with_best_default(invented_shape(100, 50, 70));
  const ChosenConfig choice = choose_config(Predictor{model}, unseen).value();
  CHECK(choice.config == unseen.best);
  CHECK(std::abs(std::log(choice.time / unseen.least_time())) < 0.2);
}

TEST_CASE("a held-out shape teaches its own prediction nothing") {
  std::vector<TunedShape> shapes = invented_shapes(9, 3);
  const ModelPlan plan = plan_model(shapes, {}, {});
  const auto predictions = [&] {
    std::vector<std::pair<std::string, Millis>> found;
    for (const HeldOut& each : train_model(shapes, {}, plan, 1).held_out) {
      if (each.problem == shapes[0].problem.key) found.emplace_back(each.choice.value().config, each.choice->time);
    }
    return found;
  };
  const auto before = predictions();
  CHECK(before.size() == 3);
  shapes[0].best = "128";
  shapes[0].times["128"] = Millis{1e-6};
  CHECK(predictions() == before);
}

TEST_CASE("a model does not depend on the shapes' order, holds no banned config, and needs enough shapes") {
  std::vector<TunedShape> shapes = invented_shapes(fewest_model_shapes, 4);
  const SolverModel model = trained_on(shapes).model;
  std::ranges::reverse(shapes);
  CHECK(trained_on(shapes).model == model);
  CHECK(std::ranges::count(trained_on(shapes, {model.configs.at(0)}).model.configs, model.configs[0]) == 0);
  shapes.pop_back();
  CHECK_CONTAINS(message_of<InputError>([&] { trained_on(shapes); }), "7 tuned shapes, and a model needs 8");
}

TEST_CASE("guesses are distinct, accepted, in order and finite, for any problem and method") {
  SolverModel model = fit_shapes(invented_shapes(9, 5), std::vector<std::string>{"16", "32", "64"}, {}, 1);
  Random random{6};
  for (int round = 0; round < 300; ++round) {
    model.method = static_cast<GuessMethod>(round % 3);
    if (round > 150) model.timed_by = static_cast<GuessMethod>(random.below(3));
    const auto size = [&] { return std::int64_t{1} << random.below(62); };
    const Problem problem =
        round % 7 == 0 ? Problem::from_key("gemm m=-1 mode=x") : gemm_problem(size(), size(), size(), "fp8");
    const std::size_t refused = random.below(4);
    const std::size_t most = random.below(6);
    CountingSolver solver{refused};
    const std::vector<Guess> guesses = Predictor{model}.guess(problem, solver, most);
    CHECK(guesses.size() <= most);
    CHECK(guesses.size() >= std::min<std::size_t>(most, 3));
    CHECK(std::ranges::is_sorted(guesses, {}, &Guess::time));
    for (const Guess& guess : guesses) {
      CHECK((guess.config != refused && std::isnormal(guess.time.count()) && guess.time.count() > 0));
      CHECK(std::ranges::count(guesses, guess.config, &Guess::config) == 1);
    }
  }
}

TEST_CASE("among very many shapes the nearest is found, with few calls to the solver") {
  std::vector<TunedShape> shapes;
  for (std::int64_t at = 0; at < 1500; ++at) {
    const std::string config = std::to_string(at);
    shapes.push_back(
        {gemm_problem(16 << (at % 10), 16 << (at / 10 % 10), 16 << (at / 100)), config, {{config, Millis{1}}}});
  }
  const SolverModel model = fit_shapes(shapes, {}, {}, 1);
  CHECK(model.shapes.size() == most_model_shapes);
  const Predictor predictor{model};
  CHECK(choose_config(predictor, {gemm_problem(130, 500, 1000)}).value().config == "653");
  CountingSolver solver{0};
  CHECK(predictor.guess(gemm_problem(130, 500, 1000), solver, 1000).size() == 13);
  CHECK(solver.calls == 12);
}

TEST_CASE("a model comes back from a system DB as it went in, and a damaged one is refused") {
  const auto solver = *std::ranges::find(builtin_solvers(), "GemmTiled", &Solver::id);
  SolverModel model = trained_on(invented_shapes(9, 7)).model;
  model.curves.at(0).curve = DataParallel{.resident = 4};
  std::tie(model.solver, model.solver_bundle, model.toolchain) =
      std::tuple{solver->id, solver->bundle.hash(), Toolchain{"a", "b"}};
  const ScratchFolder folder;
  const fs::path path = folder.path() / "a.tfdb";
  write_native({.solvers = {solver}, .models = {model}}, path);
  CHECK(read_native(path).models == std::vector{model});

  for (const char* change :
       {"content = substr(content, 1, 200)", "content = '[]'", "bundle_hash = 'x'", "solver = 'Other'",
        "content = json_set(content, '$.shapes[0][0]', 99)", "content = json_set(content, '$.shapes[0][2]', -1)",
        "content = json_set(content, '$.shapes[0][3]', 0)", "content = json_set(content, '$.shapes[0][4]', 1e9)",
        "content = json_set(content, '$.shapes[0][1]', 1e50)", "content = json_set(content, '$.curves[0].config', 99)",
        "content = json_set(content, '$.curves[0].curve.resident', 0)", "content = json_set(content, '$.scale', 0)",
        "content = json_remove(content, '$.curves[0].factors[0]')", "content = json_set(content, '$.method', 'luck')",
        "compiler = 'another'"}) {
    INFO(change);
    write_native({.solvers = {solver}, .models = {model}}, path);
    sqlite::Database::open_copy(path).execute(fmt::format("UPDATE model SET {}", change));
    CHECK_CONTAINS(message_of<InputError>([&] { read_native(path); }), "the model of");
  }
}

}  // namespace tunefarm::test
