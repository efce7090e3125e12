#include "search/model/predictor.h"

#include <numeric>

namespace tunefarm::surrogate {
namespace {

constexpr std::size_t most_learnt = 256;
// The weights are fitted again whenever the observations have grown by this factor.
constexpr float refit_growth = 1.1F;
constexpr int first_fit_steps = 12;
constexpr int refit_steps = 6;
// A search tries the better configs, so an untried one is expected to score this much less than their mean.
constexpr float pessimism = 0.6F;
// What is believed at first is halved after so many observations and then fades, so it excludes no config.
constexpr float prior_slope = 16.0F;
constexpr float prior_half_life = 8.0F;
constexpr float awkward_size_cost = 2.2F;
constexpr float awkward_half_life = 60.0F;
constexpr float component_weight = 0.2F;
constexpr float component_trend_weight = 1.0F;

float faded(float belief, float half_life, std::size_t observations) {
  return belief / (1 + std::pow(static_cast<float>(observations) / half_life, 2.0F));
}

std::vector<Term> all_terms(const AxisFeatures& axes, const DescribedFeatures& described,
                            const PriorModel& prior_model) {
  std::vector<Term> terms = axes.terms();
  for (const Term& term : described.terms()) terms.push_back(term);
  for (const float share : prior_model.shares()) {
    terms.push_back({.usual_weight = component_weight * share});
    terms.push_back({.kind = Term::Kind::trend, .usual_weight = component_trend_weight * share});
  }
  return terms;
}

}  // namespace

Predictor::Predictor(const AxisFeatures& axes, DescribedFeatures& described, const PriorModel& prior_model)
    : axes_{axes},
      described_{described},
      prior_model_{prior_model},
      process_{all_terms(axes, described, prior_model)} {}

Predictor::Encoded Predictor::encode(std::span<const Index> points) {
  const std::vector<std::vector<float>> speeds = prior_model_.speeds(points);
  Encoded encoded{.guesses = std::vector<float>(points.size())};
  for (std::size_t i = 0; i < points.size(); ++i) {
    axes_.append(points[i], encoded.rows);
    described_.append(points[i], encoded.rows);
    encoded.guesses[i] = -awkward_cost_ * static_cast<float>(axes_.awkward_sizes(points[i]));
    for (std::size_t component = 0; component < speeds.size(); ++component) {
      // Once for its distance term, and once for its trend.
      const float lead = speeds[component][i] - 0.5F;
      encoded.rows.insert(encoded.rows.end(), 2, lead);
      encoded.guesses[i] += slopes_[component] * lead;
    }
  }
  return encoded;
}

void Predictor::learn(const std::vector<Observation>& ranking) {
  const std::vector<Observation> kept = thinned(ranking, most_learnt);
  std::vector<Index> points;
  for (const Observation& observation : kept) points.push_back(observation.index);
  slopes_ = prior_model_.trust(kept);
  // Priors that hold know better which sizes suit this kernel.
  awkward_cost_ =
      faded(awkward_size_cost, awkward_half_life, ranking.size()) * (1 - std::reduce(slopes_.begin(), slopes_.end()));
  for (float& slope : slopes_) slope *= faded(prior_slope, prior_half_life, ranking.size());
  Encoded encoded = encode(points);
  std::vector<float> scores = scores_of(kept);
  best_score_.reset();
  offset_ = 0;
  if (!kept.empty()) {
    best_score_ = scores.front();
    offset_ =
        -pessimism - std::reduce(encoded.guesses.begin(), encoded.guesses.end()) / static_cast<float>(kept.size());
  }
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] -= encoded.guesses[i] + offset_;

  int steps = 0;
  if (static_cast<float>(ranking.size()) > static_cast<float>(fitted_at_) * refit_growth) {
    steps = ranking.size() > 2 * fitted_at_ ? first_fit_steps : refit_steps;
    fitted_at_ = ranking.size();
  }
  process_.observe(std::move(encoded.rows), std::move(scores), steps);
}

Forecast Predictor::forecast(std::span<const Index> points) {
  Encoded encoded = encode(points);
  Forecast forecast = process_.forecast(std::move(encoded.rows));
  for (std::size_t i = 0; i < points.size(); ++i) forecast.means[i] += encoded.guesses[i] + offset_;
  return forecast;
}

}  // namespace tunefarm::surrogate
