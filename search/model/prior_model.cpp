#include "search/model/prior_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tunefarm::surrogate {
namespace {

constexpr std::size_t most_sources = 8;
constexpr std::size_t most_pooled = 240;
constexpr std::size_t best_points_of_each = 8;
constexpr std::size_t configs_for_each_best_point = 8;
constexpr int pooled_fit_steps = 12;
// Relative speeds lie in [0, 1]. This is about their mean and their standard deviation.
constexpr float usual_speed = 0.4F;
constexpr float speed_spread = 0.25F;
// Usual weights of the terms that tell the pooled sources apart.
constexpr float source_weight = 0.05F;
constexpr float source_offset_weight = 0.1F;
// The chance that no prior is of use, before any is put to the test.
constexpr float chance_of_no_use = 0.2F;

// The log-likelihood of a prediction that missed the logarithms of times by so much, whatever the unit of time.
double fit_of(const std::vector<double>& misses) {
  // A search's configs are far from independent, so each counts as a part of one.
  constexpr double evidence_of_one = 0.4;
  constexpr double least_variance = 0.01;
  const auto count = static_cast<double>(misses.size());
  const double mean = std::reduce(misses.begin(), misses.end()) / count;
  double variance = least_variance;
  for (const double miss : misses) variance += (miss - mean) * (miss - mean) / (count - 1);
  return -evidence_of_one * (count - 1) / 2 * std::log(variance);
}

}  // namespace

struct PriorModel::Source {
  std::vector<Observation> ranking;  // The first has a time.
  float closeness = 1;

  [[nodiscard]] float speed(const Observation& observation) const {
    return static_cast<float>(std::exp(*ranking.front().log_time - observation.log_time.value_or(HUGE_VAL)));
  }
};

PriorModel::PriorModel(const Space& space, const AxisFeatures& features, std::span<const Prior> priors,
                       std::span<const Index> sample)
    : features_{features} {
  std::vector<Source> sources;
  for (const Prior& prior : priors) {
    if (sources.size() == most_sources) break;
    std::vector<Observation> observations;
    for (const Finding& finding : prior.findings) {
      if (const std::optional<Index> index = space.find(finding.config))
        observations.push_back({*index, log_time_of(finding)});
    }
    Source source{ranked(std::move(observations)), static_cast<float>(std::clamp(prior.closeness, 0.01, 1.0))};
    if (!source.ranking.empty() && source.ranking.front().log_time) sources.push_back(std::move(source));
  }
  sources_ = sources.size();
  choose_best_points(space, sources);

  std::vector<Source> sparse;
  for (Source& source : sources) {
    Table table;
    for (const Observation& observation : source.ranking) {
      table.speeds.emplace(observation.index, source.speed(observation));
      table.mean += source.speed(observation) / static_cast<float>(source.ranking.size());
    }
    const auto covered = std::ranges::count_if(sample, [&](Index index) { return table.speeds.contains(index); });
    // A small prior loses nothing by being pooled, which evens out its noise.
    if (source.ranking.size() > most_pooled && static_cast<std::size_t>(covered) * 4 > sample.size() * 3) {
      tables_.push_back(std::move(table));
      shares_.push_back(source.closeness);
    } else {
      sparse.push_back(std::move(source));
    }
  }
  if (!sparse.empty()) pool(sparse);
  const float total = std::accumulate(shares_.begin(), shares_.end(), 0.0F);
  for (float& share : shares_) share /= total;
}

void PriorModel::choose_best_points(const Space& space, std::span<const Source> sources) {
  std::vector<std::size_t> places(sources.size());
  for (std::size_t round = 0; round < best_points_of_each; ++round) {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const std::vector<Observation>& ranking = sources[i].ranking;
      std::size_t& place = places[i];
      while (place < ranking.size() && !space.is_valid(ranking[place].index)) ++place;
      if (place == ranking.size() || !ranking[place].log_time) continue;
      // The runners-up of a short search are no better than untried configs, and would keep every later one from them.
      if (round * configs_for_each_best_point >= ranking.size()) continue;
      const Index index = ranking[place++].index;
      if (std::ranges::find(best_points_, index) == best_points_.end()) best_points_.push_back(index);
    }
  }
}

// One regression over all the sources. Each gets its own axis, on which it lies further from the current search the
// lower its closeness. Each also gets an offset, since its best time may be far from its space's optimum.
void PriorModel::pool(std::span<const Source> sources) {
  pooled_sources_ = sources.size();
  std::vector<Term> terms = features_.terms();
  terms.push_back({.width = sources.size(), .usual_weight = source_weight});
  terms.push_back({.kind = Term::Kind::trend, .width = sources.size(), .usual_weight = source_offset_weight});
  Rows rows;
  std::vector<float> scores;
  float closeness = 0;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    closeness += sources[i].closeness;
    for (const Observation& observation : thinned(sources[i].ranking, most_pooled / sources.size())) {
      features_.append(observation.index, rows);
      for (const float own : {1 / std::sqrt(sources[i].closeness), 1.0F}) {
        for (std::size_t other = 0; other < sources.size(); ++other) rows.push_back(other == i ? own : 0);
      }
      scores.push_back((sources[i].speed(observation) - usual_speed) / speed_spread);
    }
  }
  pooled_.emplace(std::move(terms)).observe(std::move(rows), std::move(scores), pooled_fit_steps);
  shares_.push_back(closeness);
}

std::vector<float> PriorModel::trust(std::span<const Observation> ranking) const {
  constexpr float least_speed = 0.05F;
  constexpr double most_log_odds = 30;
  std::vector<Index> points;
  std::vector<double> log_times;
  for (const auto& [index, log_time] : ranking.first(count_timed(ranking))) {
    points.push_back(index);
    log_times.push_back(log_time.value());
  }
  if (points.size() < 2) return shares_;
  std::vector<float> weights;
  for (const std::vector<float>& predicted : speeds(points)) {
    std::vector<double> misses = log_times;
    for (std::size_t i = 0; i < misses.size(); ++i) misses[i] += std::log(std::max(predicted[i], least_speed));
    const double odds = std::exp(std::min(fit_of(misses) - fit_of(log_times), most_log_odds));
    weights.push_back((1 - chance_of_no_use) * shares_[weights.size()] * static_cast<float>(odds));
  }
  const float total = std::reduce(weights.begin(), weights.end(), chance_of_no_use);
  for (float& weight : weights) weight /= total;
  return weights;
}

std::vector<std::vector<float>> PriorModel::speeds(std::span<const Index> points) const {
  std::vector<std::vector<float>> components;
  for (const Table& table : tables_) {
    std::vector<float>& speeds = components.emplace_back();
    for (const Index index : points) {
      const auto found = table.speeds.find(index);
      speeds.push_back(found == table.speeds.end() ? table.mean : found->second);
    }
  }
  if (pooled_) {
    Rows rows;
    for (const Index index : points) {
      features_.append(index, rows);
      rows.resize(rows.size() + 2 * pooled_sources_);
    }
    for (float& speed : components.emplace_back(pooled_->means(rows))) speed = usual_speed + speed * speed_spread;
  }
  return components;
}

}  // namespace tunefarm::surrogate
