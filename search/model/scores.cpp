#include "search/model/scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tunefarm::surrogate {
namespace {

constexpr float rank_share = 0.7F;
constexpr float cap_quantile = 0.75F;

void standardize(std::vector<float>& values) {
  const auto count = static_cast<float>(values.size());
  const auto mean = static_cast<float>(std::accumulate(values.begin(), values.end(), 0.0) / count);
  for (float& value : values) value -= mean;
  const float deviation = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0F) / count);
  for (float& value : values) value = deviation > 1e-6F ? value / deviation : 0;
}

}  // namespace

std::optional<double> log_time_of(const Finding& finding) {
  const double log_time = std::log(finding.time.value_or(Millis{0}).count());
  return std::isfinite(log_time) ? std::optional{log_time} : std::nullopt;
}

std::size_t count_timed(std::span<const Observation> observations) {
  return std::ranges::count_if(observations, [](const Observation& one) { return one.log_time.has_value(); });
}

std::vector<Observation> ranked(std::vector<Observation> observations) {
  std::ranges::stable_sort(observations, {}, [](const Observation& one) { return one.log_time.value_or(HUGE_VAL); });
  return observations;
}

std::vector<Observation> thinned(std::vector<Observation> ranking, std::size_t most) {
  if (ranking.size() <= most) return ranking;
  const std::size_t best = most / 2;
  for (std::size_t i = best; i < most; ++i) {
    ranking[i] = ranking[best + (i - best) * (ranking.size() - best) / (most - best)];
  }
  ranking.resize(most);
  return ranking;
}

// Ranks show the small differences among the best. Logarithms show how far ahead the best are; they are capped, since
// how slow the slow configs are is of no interest.
std::vector<float> scores_of(std::span<const Observation> ranking) {
  const std::size_t timed = count_timed(ranking);
  if (timed == 0) return std::vector<float>(ranking.size());
  const double cap = *ranking[static_cast<std::size_t>(static_cast<float>(timed) * cap_quantile)].log_time;
  std::vector<float> ranks;
  std::vector<float> leads;
  for (std::size_t first = 0, end = 0; first < ranking.size(); first = end) {
    while (end < ranking.size() && ranking[end].log_time == ranking[first].log_time) ++end;
    const float share = static_cast<float>(first + end) / static_cast<float>(2 * ranking.size());
    // Tukey's approximation of the normal distribution's quantiles, up to a factor.
    ranks.resize(end, std::pow(1 - share, 0.14F) - std::pow(share, 0.14F));
    leads.resize(end, static_cast<float>(std::max(0.0, cap - ranking[first].log_time.value_or(cap))));
  }
  standardize(ranks);
  standardize(leads);
  for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i] = std::lerp(leads[i], ranks[i], rank_share);
  standardize(ranks);
  return ranks;
}

bool has_converged(std::span<const Observation> history) {
  constexpr double worthwhile = 0.01;
  // A rejection says little about how fast the other configs are.
  constexpr std::size_t rejections_for_a_time = 5;
  constexpr std::size_t patience = 80 * rejections_for_a_time;

  std::optional<double> mark;
  std::size_t since_mark = 0;
  for (const Observation& observation : history) {
    since_mark += observation.log_time ? rejections_for_a_time : 1;
    if (observation.log_time.value_or(HUGE_VAL) >= mark.value_or(HUGE_VAL) - worthwhile) continue;
    mark = observation.log_time;
    since_mark = 0;
  }
  return since_mark >= patience;
}

}  // namespace tunefarm::surrogate
