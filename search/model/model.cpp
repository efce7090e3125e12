#include "search/model/model.h"

#include <algorithm>

#include "search/model/acquisition.h"
#include "search/model/scores.h"

namespace tunefarm {
namespace {

using namespace surrogate;

constexpr std::size_t sample_size = 128;
constexpr std::size_t initial_without_priors = 8;
constexpr std::size_t initial_choices = 12;
constexpr std::size_t least_to_learn_from = 4;
constexpr std::size_t least_initial_with_priors = 3;
constexpr std::size_t most_initial_with_priors = 8;
// Screening a point costs more the more observations there are, so their product is limited.
constexpr std::size_t screening_budget = 80'000;
constexpr std::size_t least_screened = 512;
constexpr std::size_t most_screened = 1536;
constexpr std::size_t least_random = 192;
constexpr std::size_t best_centres = 4;
constexpr std::size_t promising_centres = 4;
constexpr std::size_t shortlist_size = 48;

void extend(std::vector<Index>& points, const std::vector<Index>& more) {
  points.insert(points.end(), more.begin(), more.end());
}

}  // namespace

struct Model::State {
  State(Space searched, std::uint64_t seed, Describe describe_config)
      : space{std::move(searched)}, describe{std::move(describe_config)}, candidates{space, seed}, axes{space} {}

  // The costly parts are made by the first call for advice, which may be on another thread.
  void prepare() {
    if (!described) {
      IndexSet seen;
      sample = candidates.sample(sample_size, 2, seen);
      described.emplace(space, describe, sample);
    }
    if (predictor) return;
    prior_model.emplace(space, axes, std::exchange(priors, {}), sample);
    predictor.emplace(axes, *described, *prior_model);
  }

  // Nothing unless the config is a valid point of the space.
  std::optional<Index> find(const std::string& config) {
    const auto [entry, is_new] = indices.try_emplace(config);
    if (is_new) {
      const std::optional<Index> index = space.find(config);
      if (index && space.is_valid(*index)) entry->second = index;
    }
    return entry->second;
  }

  // The first points of a search: the priors' best, or else a spread. They are added to `taken`.
  std::vector<Index> initial_points(std::span<const Observation> ranking, std::size_t count, IndexSet& taken) {
    const auto room = [&](std::size_t size) { return std::min(count, size - std::min(size, taken.size())); };
    if (!prior_model->empty()) {
      return best_points(
          room(std::clamp(prior_model->sources() + 1, least_initial_with_priors, most_initial_with_priors)), taken);
    }
    std::vector<Index> points = spread(room(initial_without_priors), taken);
    if (ranking.size() < least_to_learn_from || !ranking.front().log_time) {
      const std::size_t rest = count - points.size();
      extend(points, candidates.sample(rest, rest, taken));
    }
    return points;
  }

  std::vector<Index> best_points(std::size_t count, IndexSet& taken) const {
    std::vector<Index> points;
    for (const Index index : prior_model->best_points()) {
      if (points.size() < count && taken.insert(index).second) points.push_back(index);
    }
    return points;
  }

  // With no scores, the predictor picks the points least like those taken. It gets only a few random ones to choose
  // from, or it would pick the corners of the space.
  std::vector<Index> spread(std::size_t count, IndexSet& taken) {
    if (count == 0) return {};
    IndexSet seen = taken;
    const std::vector<Index> choice = candidates.sample(initial_choices * count, count, seen);
    predictor->learn({});
    std::vector<Index> points = choose_batch(*predictor, choice, std::vector(taken.begin(), taken.end()), count);
    taken.insert(points.begin(), points.end());
    return points;
  }

  // Screens random points and the neighbours of the best, then climbs a step from the most promising of those.
  void renew_shortlist(std::span<const Observation> ranking, std::size_t count, IndexSet seen) {
    std::vector<Index> points;
    extend(shortlist, prior_model->best_points());
    for (const Index index : shortlist) {
      if (seen.insert(index).second) points.push_back(index);
    }
    for (const Observation& observation : ranking.first(std::min(ranking.size(), best_centres))) {
      extend(points, candidates.neighbours(observation.index, seen));
    }
    const auto lacking = [&](std::size_t size) { return size - std::min(size, points.size()); };
    const std::size_t screened = std::clamp(screening_budget / (ranking.size() + 1), least_screened, most_screened);
    extend(points, candidates.sample(std::max(lacking(screened), least_random) + 2 * count, lacking(count), seen));
    shortlist = most_promising(*predictor, points, shortlist_size + 8 * count);
    for (std::size_t i = 0, centres = std::min(shortlist.size(), promising_centres); i < centres; ++i) {
      extend(shortlist, candidates.neighbours(shortlist[i], seen));
    }
  }

  Space space;
  Describe describe;
  Candidates candidates;
  AxisFeatures axes;
  std::vector<Prior> priors;  // Until the prior model is made from them.
  std::vector<Index> sample;  // Random valid points.
  std::optional<DescribedFeatures> described;
  std::optional<PriorModel> prior_model;
  std::optional<Predictor> predictor;
  std::unordered_map<std::string, std::optional<Index>> indices;
  std::vector<Index> shortlist;
};

Model::Model(Space space, std::uint64_t seed, Describe describe)
    : state_{std::make_unique<State>(std::move(space), seed, std::move(describe))} {}

Model::~Model() = default;

void Model::set_priors(std::vector<Prior> priors) {
  state_->priors = std::move(priors);
  state_->predictor.reset();
}

Advice Model::advise(std::span<const Finding> findings, std::span<const std::string> pending, std::size_t count) {
  State& state = *state_;
  state.prepare();
  IndexSet taken;
  std::vector<Observation> history;
  for (const Finding& finding : findings) {
    const std::optional<Index> index = state.find(finding.config);
    if (index && taken.insert(*index).second) history.push_back({.index = *index, .log_time = log_time_of(finding)});
  }
  std::vector<Index> pending_points;
  for (const std::string& config : pending) {
    const std::optional<Index> index = state.find(config);
    if (index && taken.insert(*index).second) pending_points.push_back(*index);
  }

  const std::vector<Observation> ranking = ranked(history);
  std::vector<Index> chosen = state.initial_points(ranking, count, taken);
  if (const std::size_t more = count - chosen.size(); more > 0) {
    extend(pending_points, chosen);
    state.predictor->learn(ranking);
    state.renew_shortlist(ranking, more, taken);
    extend(chosen, choose_batch(*state.predictor, state.shortlist, pending_points, more));
  }

  Advice advice{.expected_gain = expected_gain(ranking, !state.prior_model->empty()),
                .has_converged = has_converged(history)};
  for (const Index index : chosen) {
    taken.insert(index);
    advice.configs.push_back(serialize(state.space.at(index)));
  }
  advice.exhausted = state.candidates.all_among(taken);
  return advice;
}

}  // namespace tunefarm
