#pragma once

#include <span>
#include <string_view>

#include "search/prediction/cost_model.h"
#include "search/prediction/place.h"

// Boosted trees that rank a shape's configs. They learn from lags: the logarithms of times over their shape's best.
namespace tunefarm {

// Each is a logarithm in the unit of LogSizes, or a code. Models store their positions.
struct TreeInputs {
  static constexpr std::size_t group = std::tuple_size_v<LogSizes>;
  // Where each group starts. The input at 0 is always 0.
  enum Start : std::size_t {
    cost = 1,
    sizes = 3,
    parameters = sizes + group,
    alignments = parameters + group,
    kind = alignments + group,
    end = kind + group
  };

  void set_problem(const ProblemPlace& place);
  void set_config(const LogSizes& config, const std::optional<CostShape>& shape);

  std::array<std::int16_t, end> values{};
};

// The first values of a perf config.
LogSizes inputs_of_config(std::string_view config);

// Whether one input less another is above a threshold, and so whether their ratio is.
struct Question {
  std::uint8_t input = 0;
  std::uint8_t less = 0;
  std::int16_t threshold = 0;
  bool operator==(const Question&) const = default;
};

// All the nodes of a level ask the same question, which makes it small, quick, and slow to overfit.
struct Tree {
  static constexpr std::size_t depth = 5;
  static constexpr double leaf_unit = 1e-4;

  std::array<Question, depth> questions;
  std::array<std::int16_t, 1 << depth> leaves{};  // The first answer is the highest bit of the position.
  bool operator==(const Tree&) const = default;
};

inline constexpr std::size_t most_trees = 300;

struct Lag {
  TreeInputs inputs;
  double value = 0;
  std::size_t shape = 0;  // They count from 0, and the lags of one are adjacent.
};

// Its time grows with the number of lags, and is about a second for 5,000.
std::vector<Tree> fit_trees(std::span<const Lag> lags);

// Only its differences between the configs of one shape have a meaning, and they are at most those of the lags.
double predict_lag(std::span<const Tree> trees, const TreeInputs& inputs);

}  // namespace tunefarm
