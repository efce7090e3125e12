#pragma once

#include <cstddef>
#include <vector>

namespace tunefarm::surrogate {

// Some adjacent features that share one weight in the covariance.
struct Term {
  enum class Kind {
    distance,  // Points that are near in these features have like scores.
    trend,     // The score is in part linear in these features.
  };
  Kind kind = Kind::distance;
  std::size_t width = 1;
  float usual_weight = 1;  // The prior for the fitted weight.
};

// The features of some points: one row after another, each with the features of every term in turn.
using Rows = std::vector<float>;

// Predicted scores of some points.
struct Forecast {
  Rows rows;
  std::vector<float> means;
  std::vector<float> variances;
  std::vector<float> explained;  // For each point, its whitened covariance with the observed ones.
  std::vector<std::vector<float>> explained_by_pending;  // For each pending point, likewise with all the points.
};

// Regression with a Matern 3/2 covariance over the weighted distance terms, plus the trend terms, a constant and
// noise. Scores should have a spread near 1. The cost is cubic in the number of observed points.
class GaussianProcess {
 public:
  explicit GaussianProcess(std::vector<Term> terms);

  // Replaces what was observed, after moving the weights `steps` steps towards the likeliest.
  void observe(Rows rows, std::vector<float> scores, int steps);

  // Much cheaper than a forecast.
  [[nodiscard]] std::vector<float> means(const Rows& rows) const;
  [[nodiscard]] Forecast forecast(Rows rows) const;

  // Lowers the variances as observing this point will. That does not depend on the score observed.
  void add_pending(Forecast& forecast, std::size_t point) const;

 private:
  class Covariance;

  void factorize(const Covariance& covariance);
  [[nodiscard]] std::vector<float> gradient();

  std::vector<Term> terms_;
  // Logarithms of each term's weight, then of the Matern part's variance and of the noise's.
  std::vector<float> usual_;
  std::vector<float> logs_;
  Rows rows_;
  std::vector<float> scores_;
  std::vector<float> factor_;        // The Cholesky factor of the observed points' covariance.
  std::vector<float> coefficients_;  // That covariance's inverse times the scores.
};

}  // namespace tunefarm::surrogate
