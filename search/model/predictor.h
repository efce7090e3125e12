#pragma once

#include "search/model/guide.h"
#include "search/model/scores.h"

namespace tunefarm::surrogate {

// Learns one search's scores from every feature and from the guide's opinions. Its arguments must outlive it.
class Predictor {
 public:
  Predictor(const AxisFeatures& axes, DescribedFeatures& described, const Guide& guide);

  // Replaces what it knows by these ranked observations.
  void learn(const std::vector<Observation>& ranking);

  // The points must be valid.
  [[nodiscard]] Forecast forecast(std::span<const Index> points);
  void await(Forecast& forecast, std::size_t point) const { process_.await(forecast, point); }

  // The score to beat. Nothing before the first observation.
  [[nodiscard]] std::optional<float> best_score() const { return best_score_; }

 private:
  struct Encoded {
    Rows rows;
    std::vector<float> guesses;  // The scores that the guide alone would give.
  };

  Encoded encode(std::span<const Index> points);

  const AxisFeatures& axes_;
  DescribedFeatures& described_;
  const Guide& guide_;
  GaussianProcess process_;
  std::size_t fitted_at_ = 0;  // How many observations there were when the weights were last fitted.
  float slope_ = 0;
  float offset_ = 0;
  std::optional<float> best_score_;
};

}  // namespace tunefarm::surrogate
