#pragma once

#include "search/model/prior_model.h"
#include "search/model/scores.h"

namespace tunefarm::surrogate {

// Predicts one search's scores from the features and the prior model. Its arguments must outlive it.
class Predictor {
 public:
  Predictor(const AxisFeatures& axes, DescribedFeatures& described, const PriorModel& prior_model);

  // Replaces what it knows by these ranked observations.
  void learn(const std::vector<Observation>& ranking);

  // The points must be valid.
  [[nodiscard]] Forecast forecast(std::span<const Index> points);
  void add_pending(Forecast& forecast, std::size_t point) const { process_.add_pending(forecast, point); }

  // The score to beat. Nothing before the first observation.
  [[nodiscard]] std::optional<float> best_score() const { return best_score_; }

 private:
  struct Encoded {
    Rows rows;
    std::vector<float> guesses;  // The scores that are expected before any observation.
  };

  Encoded encode(std::span<const Index> points);

  const AxisFeatures& axes_;
  DescribedFeatures& described_;
  const PriorModel& prior_model_;
  GaussianProcess process_;
  std::size_t fitted_at_ = 0;  // How many observations there were when the weights were last fitted.
  std::vector<float> slopes_;  // The rise in score from a relative speed of 0 in each of the priors to one of 1.
  float awkward_cost_ = 0;
  float offset_ = 0;
  std::optional<float> best_score_;
};

}  // namespace tunefarm::surrogate
