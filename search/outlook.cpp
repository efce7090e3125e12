#include "search/outlook.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/base/statistics.h"

namespace tunefarm {
namespace {

// The predictor's expected improvement is not used, since its units differ between searches. This curve was fitted to
// the mean gains of replayed searches: it grows with the spread of the times, and falls with the square of their
// number.
constexpr double usual_spread = 0.6;
constexpr double first_share = 0.17;
constexpr double quartered_after = 7;

double gain_at(double spread, double tried) { return spread * first_share / std::pow(1 + tried / quartered_after, 2); }

// A figure from the start of a search says nothing of its end, so none may exceed what the widest spread gives.
double first_gain(std::optional<double> known, double tried) {
  return known ? std::min(*known, gain_at(1, tried)) : gain_at(usual_spread, tried);
}

}  // namespace

double expected_gain(std::span<const Finding> findings, bool has_priors) {
  constexpr double usual_spread_weight = 3;  // In findings.
  std::vector<Millis> times;
  for (const Finding& finding : findings) {
    if (finding.time > Millis{0}) times.push_back(*finding.time);
  }
  double spread = usual_spread;
  if (times.size() > 1) {
    spread = std::lerp(1 - std::ranges::min(times) / median(times), usual_spread,
                       usual_spread_weight / (usual_spread_weight + static_cast<double>(times.size() - 1)));
  }
  // With priors a search gets as far in about half the configs.
  return gain_at(spread, static_cast<double>(findings.size() * (has_priors ? 2 : 1)));
}

double gain_from_more(std::optional<double> next_gain, double tried, double more) {
  const double progress = quartered_after + tried;
  return -std::expm1(-first_gain(next_gain, tried) * progress * more / (progress + more));
}

Extension extend_by(const Prospect& prospect, double configs) {
  const auto& [stats, untried, weight, problem_best] = prospect;
  configs = std::floor(std::min(configs, untried));
  const double gain = gain_from_more(stats.expected_gain, static_cast<double>(stats.tried), configs);
  return {configs, configs * cost_of_config(stats, problem_best), gain,
          static_cast<double>(weight) * gain * chance_to_lead(stats, problem_best) * problem_best};
}

// Each search goes on until its next config saves less than some rate, which is found by bisection.
std::vector<Extension> divide_time(std::span<const Prospect> prospects, Millis time) {
  constexpr double most_growth = 9;  // That brings nine tenths of all that can be gained.
  std::vector<Extension> extensions(prospects.size());
  const auto fits_at = [&](double log_rate) {
    Millis cost{};
    for (std::size_t i = 0; i < prospects.size(); ++i) {
      const auto& [stats, untried, weight, problem_best] = prospects[i];
      const auto tried = static_cast<double>(stats.tried);
      const double first_rate = static_cast<double>(weight) * first_gain(stats.expected_gain, tried) *
                                chance_to_lead(stats, problem_best) *
                                (problem_best / cost_of_config(stats, problem_best));
      const double growth = std::clamp(std::sqrt(first_rate / std::exp(log_rate)) - 1, 0.0, most_growth);
      extensions[i] = extend_by(prospects[i], growth * (quartered_after + tried));
      cost += extensions[i].cost;
    }
    return cost <= time;
  };
  double too_low = -60;
  double enough = 60;
  for (int step = 0; step < 16; ++step) {
    const double middle = std::midpoint(too_low, enough);
    (fits_at(middle) ? enough : too_low) = middle;
  }
  fits_at(enough);
  return extensions;
}

}  // namespace tunefarm
