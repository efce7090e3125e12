// How good the configs are that a model picks for unseen shapes, on recorded Triton matmuls. A problem's space is the
// configs that were timed for it. The figures are geometric means of the share of the best speed, over five splits.
// usage: bench-predict-matmuls MATMULS [FIRST_SEED]

#include <cmath>

#include "bench/matmuls.h"
#include "common/base/random.h"
#include "search/prediction/training.h"

namespace tunefarm {
namespace {

constexpr int a100_compute_units = 108;
constexpr std::size_t unseen = 300;
constexpr std::uint64_t splits = 5;

// `cost` is as a manifest's would be, where the first three parameters are the tile's sizes.
std::vector<TunedShape> read_shapes(const char* path) {
  std::map<std::string, std::map<std::string, Millis>> times;
  for_each_matmul_line(path, [&](const MatmulFields& fields, std::string_view rest) {
    const auto [m, n, k, trans_a, trans_b, dtype] = fields;
    const std::size_t last = rest.rfind(',');
    if (const auto time = parse_number<double>(trim(rest.substr(last + 1)))) {
      const std::string key =
          fmt::format("gemm batch=1 m={} n={} k={} trans_a={} trans_b={} dtype={}", m, n, k, trans_a, trans_b, dtype);
      times[key][std::string{rest.substr(0, last)}] = Millis{*time};
    }
  });
  std::vector<TunedShape> shapes;
  for (const auto& [key, its_times] : times) {
    TunedShape& shape = shapes.emplace_back(TunedShape{.problem = Problem::from_key(key), .times = its_times});
    shape.best = std::ranges::min_element(its_times, {}, [](const auto& each) { return each.second; })->first;
    shape.accepts = [known = std::make_shared<decltype(shape.times)>(its_times)](const std::string& config) {
      return known->contains(config);
    };
    shape.cost = [fields = shape.problem.fields](const std::string& config) {
      const std::vector<std::string_view> tile = split(config, ',');
      const auto parts = [&](const char* size, std::size_t at) {
        return (fields.at(size).integer() - 1) / parse_number<std::int64_t>(tile.at(at)).value() + 1;
      };
      return std::optional{CostShape{parts("m", 0) * parts("n", 1), parts("k", 2)}};
    };
  }
  return shapes;
}

// The mean logarithm of the speed of the best of the first choices. A shape with no choice gets its slowest config.
double log_speed(const SolverModel& model, std::span<const TunedShape> shapes, std::size_t choices) {
  const Predictor predictor{model};
  double sum = 0;
  for (const TunedShape& shape : shapes) {
    Millis time{};
    for (const auto& [config, each] : shape.times) time = std::max(time, each);
    for (const ChosenConfig& choice : choose_configs(predictor, shape, choices))
      time = std::min(time, shape.times.at(choice.config));
    sum += std::log(shape.least_time() / time);
  }
  return sum / static_cast<double>(shapes.size());
}

void measure(std::span<const TunedShape> all, std::size_t learnt, bool has_cost, std::uint64_t first_seed) {
  std::map<std::string, std::pair<double, double>> sums;
  for (std::uint64_t seed = first_seed; seed < first_seed + splits; ++seed) {
    const Permutation order{all.size(), seed};
    std::vector<TunedShape> shapes;
    for (std::size_t at = 0; at < unseen + learnt; ++at) {
      shapes.push_back(all[order(at)]);
      if (!has_cost) shapes.back().cost = TunedShape{}.cost;
    }
    const std::vector<TunedShape> seen{shapes.begin() + unseen, shapes.end()};
    TrainedModel trained = train_model(seen, {}, plan_model(seen, {}, {}), a100_compute_units);
    const auto add = [&](const std::string& name) {
      sums[name].first += log_speed(trained.model, std::span{shapes}.first(unseen), 1) / splits;
      sums[name].second += log_speed(trained.model, std::span{shapes}.first(unseen), 5) / splits;
    };
    add("The model");
    for (const GuessMethod method : {GuessMethod::nearest_shape, GuessMethod::cost_model}) {
      trained.model.method = method;
      if (has_cost) add(fmt::format("Baseline: {}", name_of(method)));
    }
  }
  for (const auto& [name, sum] : sums)
    fmt::print("| {} | {} | {} | {:.3f} | {:.3f} |\n", learnt, has_cost ? "yes" : "no", name, std::exp(sum.first),
               std::exp(sum.second));
}

}  // namespace
}  // namespace tunefarm

int main(int argc, char** argv) try {
  if (argc < 2) throw tunefarm::InputError{"usage: bench-predict-matmuls MATMULS [FIRST_SEED]"};
  const std::vector<tunefarm::TunedShape> shapes = tunefarm::read_shapes(argv[1]);
  fmt::print("Targets: 0.97 and 0.995 from 200 shapes, and a first choice of 0.96 from 50.\n\n");
  fmt::print("| Shapes learnt | With [cost] | Method | First choice | Best of five |\n|---|---|---|---|---|\n");
  for (const std::size_t learnt : {200, 50}) {
    for (const bool has_cost : {true, false})
      tunefarm::measure(shapes, learnt, has_cost, argc > 2 ? std::stoul(argv[2]) : 0);
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
