#include "search/model/gaussian_process.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <span>

namespace tunefarm::surrogate {
namespace {

using Matrix = Eigen::MatrixXf;
using Vector = Eigen::VectorXf;

constexpr float usual_signal = 1.0F;
constexpr float usual_noise = 0.05F;
// Less would leave the covariance singular in single precision.
constexpr float least_noise = 0.002F;
constexpr float offset_variance = 0.3F;
// The standard deviation of a weight's logarithm before any evidence.
constexpr float log_weight_deviation = 1.0F;

Eigen::Index length(const std::vector<float>& values) { return static_cast<Eigen::Index>(values.size()); }

Eigen::Map<const Vector> as_vector(const std::vector<float>& values) { return {values.data(), length(values)}; }

Eigen::Map<const Matrix> as_matrix(const std::vector<float>& values, Eigen::Index rows, Eigen::Index columns) {
  return {values.data(), rows, columns};
}

std::vector<float> stored(const Matrix& matrix) { return {matrix.data(), matrix.data() + matrix.size()}; }

// All products and triangular solves go through these two, so that Eigen's templates are instantiated once.
Matrix dots(const Matrix& left, const Matrix& right) {
  Matrix result = Matrix::Zero(left.cols(), right.cols());
  if (left.size() > 0 && right.size() > 0) result.noalias() += left.transpose() * right;
  return result;
}

Matrix whiten(const std::vector<float>& factor, Matrix columns) {
  if (columns.size() > 0) {
    as_matrix(factor, columns.rows(), columns.rows()).triangularView<Eigen::Lower>().solveInPlace(columns);
  }
  return columns;
}

}  // namespace

class GaussianProcess::Covariance {
 public:
  // Features times the roots of their weights, a column for each point.
  struct Points {
    Matrix places;
    Matrix trends;
  };

  explicit Covariance(const GaussianProcess& process)
      : signal{std::exp(process.logs_[process.terms_.size()])}, noise{least_noise + std::exp(process.logs_.back())} {
    for (std::size_t term = 0; term < process.terms_.size(); ++term) {
      for (std::size_t i = 0; i < process.terms_[term].width; ++i) {
        (process.terms_[term].kind == Term::Kind::distance ? distance_features : trend_features)
            .push_back({.column = width_++, .term = term, .scale = std::exp(process.logs_[term] / 2)});
      }
    }
  }

  [[nodiscard]] Points points(std::span<const float> rows) const {
    return {.places = gather(rows, distance_features), .trends = gather(rows, trend_features)};
  }

  // Multiplied by sqrt(3), as in the Matern 3/2 formula.
  static Matrix distances(const Points& left, const Points& right) {
    Matrix squares = -2 * dots(left.places, right.places);
    squares.colwise() += Vector{left.places.colwise().squaredNorm()};
    squares.rowwise() += Eigen::RowVectorXf{right.places.colwise().squaredNorm()};
    // The upper limit keeps the exponentials from denormal numbers, which are slow.
    return (3 * squares.array()).max(0.0F).min(400.0F).sqrt();
  }

  [[nodiscard]] Matrix between(const Points& left, const Points& right) const {
    const Matrix apart = distances(left, right);
    return signal * (1 + apart.array()) * (-apart.array()).exp() + dots(left.trends, right.trends).array() +
           offset_variance;
  }

  struct Feature {
    std::size_t column = 0;
    std::size_t term = 0;
    float scale = 1;
  };
  std::vector<Feature> distance_features;
  std::vector<Feature> trend_features;
  float signal;
  float noise;

 private:
  [[nodiscard]] Matrix gather(std::span<const float> rows, const std::vector<Feature>& features) const {
    Matrix result(features.size(), rows.size() / width_);
    float* next = result.data();
    for (std::size_t start = 0; start < rows.size(); start += width_) {
      for (const Feature& feature : features) *next++ = rows[start + feature.column] * feature.scale;
    }
    return result;
  }

  std::size_t width_ = 0;
};

GaussianProcess::GaussianProcess(std::vector<Term> terms) : terms_{std::move(terms)} {
  for (const Term& term : terms_) usual_.push_back(std::log(term.usual_weight));
  usual_.push_back(std::log(usual_signal));
  usual_.push_back(std::log(usual_noise));
  logs_ = usual_;
}

// Resilient propagation: it reads only the gradient's signs, so it needs no line search and cannot diverge.
void GaussianProcess::observe(Rows rows, std::vector<float> scores, int steps) {
  rows_ = std::move(rows);
  scores_ = std::move(scores);
  std::vector<float> strides(logs_.size(), 0.3F);
  std::vector<float> before(logs_.size());
  for (int step = 0; step < steps && !scores_.empty(); ++step) {
    const std::vector<float> slopes = gradient();
    for (std::size_t i = 0; i < logs_.size(); ++i) {
      const float agreement = slopes[i] * before[i];
      strides[i] *= agreement > 0 ? 1.2F : agreement < 0 ? 0.5F : 1.0F;
      logs_[i] = std::clamp(logs_[i] + std::copysign(strides[i], slopes[i]), usual_[i] - 7, usual_[i] + 4);
    }
    before = slopes;
  }
  const Covariance covariance{*this};
  factorize(covariance);
  Vector coefficients = whiten(factor_, as_vector(scores_));
  const auto factor = as_matrix(factor_, coefficients.size(), coefficients.size());
  for (Eigen::Index i = coefficients.size(), after = 0; i-- > 0; ++after) {
    coefficients[i] = (coefficients[i] - factor.col(i).tail(after).dot(coefficients.tail(after))) / factor(i, i);
  }
  coefficients_ = stored(coefficients);
}

void GaussianProcess::factorize(const Covariance& covariance) {
  const Covariance::Points points = covariance.points(rows_);
  Matrix matrix = covariance.between(points, points);
  Eigen::LLT<Matrix> cholesky;
  // Rounding can make it indefinite, which more noise cures.
  float noise = covariance.noise;
  do {
    matrix.diagonal().array() += noise;
    noise *= 4;
  } while (cholesky.compute(matrix).info() != Eigen::Success);
  factor_ = stored(cholesky.matrixLLT());
}

// The gradient of the weights' log posterior. For a change dK in the covariance K, the likelihood's part is half the
// sum of the elements of (aa' - inverse(K)) * dK, where Ka is the scores.
std::vector<float> GaussianProcess::gradient() {
  const Covariance covariance{*this};
  factorize(covariance);
  const Matrix root = whiten(factor_, Matrix::Identity(length(scores_), length(scores_)));
  Matrix misfit = -dots(root, root);
  const Matrix coefficients = dots(as_vector(scores_), misfit);
  misfit += dots(coefficients, coefficients);

  const Covariance::Points points = covariance.points(rows_);
  const Matrix apart = Covariance::distances(points, points);
  const Matrix pull = covariance.signal * misfit.array() * (-apart.array()).exp();
  const Matrix places = points.places.transpose();
  const Matrix trends = points.trends.transpose();
  const Matrix pulled_places = dots(pull, places);
  const Matrix pulled_trends = dots(misfit, trends);
  const Vector pull_sums = pull.colwise().sum();

  std::vector<float> slopes;
  for (std::size_t i = 0; i < logs_.size(); ++i)
    slopes.push_back((usual_[i] - logs_[i]) / (log_weight_deviation * log_weight_deviation));
  for (Eigen::Index i = 0; const Covariance::Feature& feature : covariance.distance_features) {
    slopes[feature.term] += 1.5F * (places.col(i).dot(pulled_places.col(i)) - places.col(i).cwiseAbs2().dot(pull_sums));
    ++i;
  }
  for (Eigen::Index i = 0; const Covariance::Feature& feature : covariance.trend_features) {
    slopes[feature.term] += trends.col(i).dot(pulled_trends.col(i)) / 2;
    ++i;
  }
  slopes[terms_.size()] += (pull.array() * (1 + apart.array())).sum() / 2;
  slopes.back() += misfit.trace() * (covariance.noise - least_noise) / 2;
  return slopes;
}

std::vector<float> GaussianProcess::means(const Rows& rows) const {
  const Covariance covariance{*this};
  return stored(dots(covariance.between(covariance.points(rows_), covariance.points(rows)), as_vector(coefficients_)));
}

Forecast GaussianProcess::forecast(Rows rows) const {
  const Covariance covariance{*this};
  const Covariance::Points points = covariance.points(rows);
  Matrix cross = covariance.between(covariance.points(rows_), points);
  Forecast forecast{.rows = std::move(rows), .means = stored(dots(cross, as_vector(coefficients_)))};
  cross = whiten(factor_, std::move(cross));
  for (Eigen::Index i = 0; i < cross.cols(); ++i) {
    const float unobserved = covariance.signal + offset_variance + points.trends.col(i).squaredNorm();
    forecast.variances.push_back(std::max(0.0F, unobserved - cross.col(i).squaredNorm()));
  }
  forecast.explained = stored(cross);
  return forecast;
}

void GaussianProcess::add_pending(Forecast& forecast, std::size_t point) const {
  const Covariance covariance{*this};
  const Covariance::Points points = covariance.points(forecast.rows);
  const auto column = static_cast<Eigen::Index>(point);
  const auto explained = as_matrix(forecast.explained, length(scores_), length(forecast.means));
  Vector shared = covariance.between(points, {points.places.col(column), points.trends.col(column)});
  for (Eigen::Index i = 0; i < shared.size(); ++i) shared[i] -= explained.col(i).dot(explained.col(column));
  for (const std::vector<float>& earlier : forecast.explained_by_pending) shared -= earlier[point] * as_vector(earlier);
  shared /= std::sqrt(forecast.variances[point] + covariance.noise);
  for (Eigen::Index i = 0; float& variance : forecast.variances) {
    variance = std::max(0.0F, variance - shared[i] * shared[i]);
    ++i;
  }
  forecast.explained_by_pending.push_back(stored(shared));
}

}  // namespace tunefarm::surrogate
