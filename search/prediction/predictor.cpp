#include "search/prediction/predictor.h"

#include <algorithm>
#include <cmath>

namespace tunefarm {
namespace {

// These bound the cost of a guess, however many shapes a model has.
constexpr std::ptrdiff_t shapes_looked_at = 256;
constexpr std::size_t neighbours_kept = 12;
constexpr std::size_t neighbours_timed = 4;

struct Neighbour {
  int distance = 0;
  const KnownShape* shape = nullptr;
};

class Guesser {
 public:
  Guesser(const SolverModel& model, std::span<const LogSizes> config_inputs, const ProblemPlace& place,
          SolverAtProblem& solver, std::size_t most)
      : model_{model}, config_inputs_{config_inputs}, place_{place}, solver_{solver}, most_{most} {
    kinds_.reserve(model.kinds.size());
    for (const KindModel& kind : model.kinds) kinds_.emplace_back(distance(kind.fields, place_.kind), kinds_.size());
    std::ranges::sort(kinds_);
  }

  std::vector<Guess> run(GuessMethod method) {
    if (method == GuessMethod::efficiency) add_default();
    if (method == GuessMethod::cost_model) add_portfolio();
    if (method == GuessMethod::trees) add_by_trees();
    add_nearest();
    if (method != GuessMethod::cost_model) add_portfolio();
    add_default();
    return std::move(guesses_);
  }

 private:
  [[nodiscard]] bool is_full() const { return guesses_.size() >= most_; }
  [[nodiscard]] std::size_t kind() const { return kinds_.front().second; }
  [[nodiscard]] bool has(std::optional<std::size_t> config) const {
    return std::ranges::count(guesses_, config, &Guess::config) > 0;
  }

  // A fallback guess is never predicted to be faster than the guesses before it.
  void add(std::optional<std::size_t> config, Millis time) {
    if (is_full()) return;
    time *= model_.scale;
    guesses_.push_back({config, guesses_.empty() ? time : std::max(time, guesses_.back().time)});
  }

  void add_default() {
    if (is_full() || has(std::nullopt)) return;
    add(std::nullopt, Millis{model_.kinds[kind()].default_ms * place_.work / solver_.efficiency().value_or(1)});
  }

  void add_portfolio() {
    if (is_full()) return;
    std::vector<std::pair<double, std::size_t>> ranked;
    ranked.reserve(model_.curves.size());
    for (const auto& [config, curve, factors] : model_.curves) {
      if (has(config) || !solver_.accepts(config)) continue;
      if (const auto cost = solver_.cost(config))
        ranked.emplace_back(nanoseconds(curve, *cost) * factors[kind()], config);
    }
    std::ranges::sort(ranked);
    for (const auto& [time, config] : ranked) add(config, Millis{time / 1e6});
  }

  void add_by_trees() {
    const std::vector<Neighbour> nearest = neighbours();
    if (nearest.empty()) return;
    TreeInputs inputs;
    inputs.set_problem(place_);
    std::vector<std::pair<double, std::size_t>> ranked;
    for (std::size_t config = 0; config < config_inputs_.size(); ++config) {
      if (!solver_.accepts(config)) continue;
      inputs.set_config(config_inputs_[config], solver_.cost(config));
      ranked.emplace_back(predict_lag(model_.trees, inputs), config);
    }
    std::ranges::sort(ranked);
    const Millis time = time_among(nearest);
    for (const auto& [lag, config] : ranked) add(config, time * std::exp(std::min(lag - ranked.front().first, 10.0)));
  }

  void add_nearest() {
    if (is_full()) return;
    const std::vector<Neighbour> nearest = neighbours();
    if (nearest.empty()) return;
    const Millis time = time_among(nearest);
    for (const auto& [distance, shape] : nearest) {
      if (!is_full() && shape->config && !has(shape->config) && solver_.accepts(*shape->config))
        add(shape->config, time);
    }
  }

  // Looks at the nearest kinds first, and in each at the shapes whose work is most alike.
  [[nodiscard]] std::vector<Neighbour> neighbours() const {
    std::vector<Neighbour> nearest;
    nearest.reserve(neighbours_kept + 1);
    std::ptrdiff_t left = shapes_looked_at;
    for (const auto& [kind_distance, kind] : kinds_) {
      if (left == 0 || (nearest.size() == neighbours_kept && nearest.back().distance <= kind_distance)) break;
      const auto alike = std::ranges::equal_range(model_.shapes, kind, {}, &KnownShape::kind);
      const std::ptrdiff_t count = std::min(left, std::ssize(alike));
      const std::ptrdiff_t middle = std::ranges::lower_bound(alike, place_.work, {}, &KnownShape::work) - alike.begin();
      const auto first = alike.begin() + std::clamp<std::ptrdiff_t>(middle - count / 2, 0, std::ssize(alike) - count);
      for (const KnownShape& shape : std::span{first, first + count}) {
        const int gap = kind_distance + distance(shape.sizes, place_.sizes);
        if (nearest.size() == neighbours_kept && nearest.back().distance <= gap) continue;
        nearest.insert(std::ranges::upper_bound(nearest, gap, {}, &Neighbour::distance), {gap, &shape});
        if (nearest.size() > neighbours_kept) nearest.pop_back();
      }
      left -= count;
    }
    return nearest;
  }

  // The neighbours' times, scaled to this problem's work and kind, and weighted by nearness.
  [[nodiscard]] Millis time_among(std::span<const Neighbour> nearest) const {
    double sum = 0;
    double weights = 0;
    for (const auto& [distance, shape] : nearest.first(std::min(nearest.size(), neighbours_timed))) {
      const double weight = 1.0 / (distance + 16);
      const double of_kind = model_.kinds[kind()].tuned_ms / model_.kinds[shape->kind].tuned_ms;
      sum += weight * (std::log(shape->time.count() * of_kind) + model_.growth * std::log(place_.work / shape->work));
      weights += weight;
    }
    return Millis{std::exp(sum / weights)};
  }

  const SolverModel& model_;
  std::span<const LogSizes> config_inputs_;
  const ProblemPlace& place_;
  SolverAtProblem& solver_;
  std::size_t most_;
  std::vector<std::pair<int, std::size_t>> kinds_;  // With their distances, the nearest first.
  std::vector<Guess> guesses_;
};

}  // namespace

Predictor::Predictor(SolverModel model) : model_{std::move(model)} {
  if (model_.trees.empty()) return;
  for (const std::string& config : model_.configs) config_inputs_.push_back(inputs_of_config(config));
}

std::vector<Guess> Predictor::guess(const ProblemPlace& place, SolverAtProblem& solver, std::size_t most) const {
  if (model_.kinds.empty()) return {};
  std::vector<Guess> guesses = Guesser{model_, config_inputs_, place, solver, most}.run(model_.method);
  if (!model_.timed_by || guesses.empty()) return guesses;
  const double factor =
      Guesser{model_, config_inputs_, place, solver, 1}.run(*model_.timed_by).at(0).time / guesses[0].time;
  for (Guess& guess : guesses) guess.time *= factor;
  return guesses;
}

}  // namespace tunefarm
