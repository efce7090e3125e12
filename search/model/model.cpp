#include "search/model/model.h"

#include <algorithm>

#include "search/model/acquisition.h"
#include "search/model/scores.h"
#include "search/outlook.h"

namespace tunefarm {
namespace {

using namespace surrogate;

constexpr std::size_t sample_size = 128;
constexpr std::size_t initial_without_priors = 6;
constexpr std::size_t initial_choices = 32;
constexpr std::size_t least_to_learn_from = 4;
constexpr std::size_t least_initial_with_priors = 3;
constexpr std::size_t most_initial_with_priors = 8;
constexpr std::size_t first_unguided = 5;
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

// One way to judge a search's points, and those that it last found promising.
struct View {
  View(const Space& space, const AxisFeatures& axes, DescribedFeatures& described, std::span<const Prior> priors,
       std::span<const Index> sample)
      : prior_model{space, axes, priors, sample}, predictor{axes, described, prior_model} {}

  PriorModel prior_model;
  Predictor predictor;
  std::vector<Index> shortlist;
};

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
      unguided.emplace(space, axes, *described, std::span<const Prior>{}, sample);
    }
    if (priors.empty()) return;
    if (guided.emplace(space, axes, *described, std::exchange(priors, {}), sample).prior_model.empty()) guided.reset();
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
    if (guided) {
      return best_points(
          room(std::clamp(guided->prior_model.sources() + 1, least_initial_with_priors, most_initial_with_priors)),
          taken);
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
    for (const Index index : guided->prior_model.best_points()) {
      if (points.size() < count && taken.insert(index).second) points.push_back(index);
    }
    return points;
  }

  // With no scores, the predictor picks round sizes that are least like those taken. It gets only some random points
  // to choose from, or it would pick the corners of the space.
  std::vector<Index> spread(std::size_t count, IndexSet& taken) {
    if (count == 0) return {};
    IndexSet seen = taken;
    const std::vector<Index> choice = candidates.sample(initial_choices * count, count, seen);
    unguided->predictor.learn({});
    std::vector<Index> points =
        choose_batch(unguided->predictor, choice, std::vector(taken.begin(), taken.end()), count);
    taken.insert(points.begin(), points.end());
    return points;
  }

  // Screens random points and the neighbours of the best, then climbs a step from the most promising of those.
  void renew_shortlist(View& view, std::span<const Observation> ranking, std::size_t count, IndexSet seen) {
    std::vector<Index>& shortlist = view.shortlist;
    std::vector<Index> points;
    if (guided) extend(shortlist, guided->prior_model.best_points());
    for (const Index index : shortlist) {
      if (seen.insert(index).second) points.push_back(index);
    }
    for (const Observation& observation : ranking.first(std::min(ranking.size(), best_centres))) {
      extend(points, candidates.neighbours(observation.index, seen));
    }
    const auto lacking = [&](std::size_t size) { return size - std::min(size, points.size()); };
    const std::size_t screened = std::clamp(screening_budget / (ranking.size() + 1), least_screened, most_screened);
    extend(points, candidates.sample(std::max(lacking(screened), least_random) + 2 * count, lacking(count), seen));
    shortlist = most_promising(view.predictor, points, shortlist_size + 8 * count);
    for (std::size_t i = 0, centres = std::min(shortlist.size(), promising_centres); i < centres; ++i) {
      extend(shortlist, candidates.neighbours(shortlist[i], seen));
    }
  }

  // Adds so many points to `pending` and to `taken`.
  void pick(View& view, const std::vector<Observation>& ranking, std::size_t count, std::vector<Index>& pending,
            IndexSet& taken) {
    if (count == 0) return;
    view.predictor.learn(ranking);
    renew_shortlist(view, ranking, count, taken);
    const std::vector<Index> batch = choose_batch(view.predictor, view.shortlist, pending, count);
    extend(pending, batch);
    taken.insert(batch.begin(), batch.end());
  }

  // Priors may predict well where they lead, and still hide a better region. So every other point ignores them.
  [[nodiscard]] std::size_t guided_among(std::size_t first, std::size_t count) const {
    std::size_t found = 0;
    for (std::size_t at = first; guided && at < first + count; ++at)
      found += at < first_unguided || at % 2 == 0 ? 1 : 0;
    return found;
  }

  Space space;
  Describe describe;
  Candidates candidates;
  AxisFeatures axes;
  std::vector<Prior> priors;  // Until the prior model is made from them.
  std::vector<Index> sample;  // Random valid points.
  std::optional<DescribedFeatures> described;
  std::optional<View> unguided;
  std::optional<View> guided;  // If there are priors.
  std::unordered_map<std::string, std::optional<Index>> indices;
};

Model::Model(Space space, std::uint64_t seed, Describe describe)
    : state_{std::make_unique<State>(std::move(space), seed, std::move(describe))} {}

Model::~Model() = default;

void Model::set_priors(std::vector<Prior> priors) {
  state_->priors = std::move(priors);
  state_->guided.reset();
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
  const std::size_t first_chosen = pending_points.size();
  const auto lacking = [&] { return first_chosen + count - pending_points.size(); };
  extend(pending_points, state.initial_points(ranking, count, taken));
  if (state.guided)
    state.pick(*state.guided, ranking, state.guided_among(taken.size(), lacking()), pending_points, taken);
  state.pick(*state.unguided, ranking, lacking(), pending_points, taken);

  Advice advice{.expected_gain = expected_gain(findings, state.guided.has_value()),
                .has_converged = has_converged(history)};
  for (const Index index : std::span{pending_points}.subspan(first_chosen))
    advice.configs.push_back(serialize(state.space.at(index)));
  advice.exhausted = state.candidates.all_among(taken);
  return advice;
}

}  // namespace tunefarm
