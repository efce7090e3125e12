#include "search/model/model.h"

#include <algorithm>

#include "search/model/acquisition.h"
#include "search/model/scores.h"

namespace tunefarm {
namespace {

using namespace surrogate;

constexpr std::size_t survey_size = 128;
constexpr std::size_t unguided_opening = 8;
constexpr std::size_t opening_choice = 12;
constexpr std::size_t least_to_learn_from = 4;
constexpr std::size_t least_guided_opening = 3;
constexpr std::size_t most_guided_opening = 8;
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
      survey = candidates.sample(survey_size, 2, seen);
      described.emplace(space, describe, survey);
    }
    if (predictor) return;
    guide.emplace(space, axes, std::exchange(priors, {}), survey);
    predictor.emplace(axes, *described, *guide);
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

  // What comes before the findings have a say. Its points are added to `taken`.
  std::vector<Index> opening(std::span<const Observation> ranking, std::size_t count, IndexSet& taken) {
    const auto room = [&](std::size_t size) { return std::min(count, size - std::min(size, taken.size())); };
    if (!guide->empty()) {
      return favourites(room(std::clamp(guide->sources() + 1, least_guided_opening, most_guided_opening)), taken);
    }
    std::vector<Index> points = spread(room(unguided_opening), taken);
    if (ranking.size() < least_to_learn_from || !ranking.front().log_time) {
      const std::size_t rest = count - points.size();
      extend(points, candidates.sample(rest, rest, taken));
    }
    return points;
  }

  std::vector<Index> favourites(std::size_t count, IndexSet& taken) const {
    std::vector<Index> points;
    for (const Index index : guide->favourites()) {
      if (points.size() < count && taken.insert(index).second) points.push_back(index);
    }
    return points;
  }

  // A predictor that knows no score chooses what is least like the points taken. It gets only a few random points to
  // choose from, or it would go straight to the corners of the space.
  std::vector<Index> spread(std::size_t count, IndexSet& taken) {
    if (count == 0) return {};
    IndexSet seen = taken;
    const std::vector<Index> choice = candidates.sample(opening_choice * count, count, seen);
    predictor->learn({});
    std::vector<Index> points = choose_batch(*predictor, choice, std::vector(taken.begin(), taken.end()), count);
    taken.insert(points.begin(), points.end());
    return points;
  }

  // Screens random points and the neighbours of the best, then climbs a step from the most promising of those.
  void renew_shortlist(std::span<const Observation> ranking, std::size_t count, IndexSet seen) {
    std::vector<Index> points;
    extend(shortlist, guide->favourites());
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
  std::vector<Prior> priors;  // Until the guide is made from them.
  std::vector<Index> survey;  // Random valid points.
  std::optional<DescribedFeatures> described;
  std::optional<Guide> guide;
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
  std::vector<Index> awaited;
  for (const std::string& config : pending) {
    const std::optional<Index> index = state.find(config);
    if (index && taken.insert(*index).second) awaited.push_back(*index);
  }

  const std::vector<Observation> ranking = ranked(history);
  std::vector<Index> chosen = state.opening(ranking, count, taken);
  if (const std::size_t more = count - chosen.size(); more > 0) {
    extend(awaited, chosen);
    state.predictor->learn(ranking);
    state.renew_shortlist(ranking, more, taken);
    extend(chosen, choose_batch(*state.predictor, state.shortlist, awaited, more));
  }

  Advice advice{.expected_gain = expected_gain(ranking, !state.guide->empty()),
                .has_converged = has_converged(history)};
  for (const Index index : chosen) {
    taken.insert(index);
    advice.configs.push_back(serialize(state.space.at(index)));
  }
  advice.exhausted = state.candidates.all_among(taken);
  return advice;
}

}  // namespace tunefarm
