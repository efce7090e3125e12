#include "search/prediction/trees.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/base/random.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

constexpr std::size_t most_bins = 32;
constexpr double learning_rate = 0.25;
// Each leaf is fitted as if it also had so many lags that need no correction.
constexpr double leaf_pull = 5;
// The share of the columns that a level may choose from.
constexpr double column_share = 0.5;
// How slow the slow configs are is of no interest, so lags count ever less past this.
constexpr double telling_lag = 0.15;

// Text has no size, and only equal values need have equal codes.
std::int16_t input_of(const Value& value) {
  if (value.is_string()) return static_cast<std::int16_t>(seed_from(hash_of(value.string())) % 1024);
  return value.real() == 0 ? std::int16_t{-16} : log_size(std::abs(value.real()));
}

int difference(const TreeInputs& inputs, const Question& question) {
  return inputs.values.at(question.input) - inputs.values.at(question.less);
}

// One input less another, for all the lags, cut into bins.
struct Column {
  std::vector<Question> questions;  // Whether a value is above each bin but the last.
  std::vector<std::uint8_t> bins;
};

Column column_of(std::span<const Lag> lags, Question question) {
  std::vector<int> values;
  for (const Lag& lag : lags) values.push_back(difference(lag.inputs, question));
  std::vector<int> sorted = values;
  std::ranges::sort(sorted);
  std::vector<int> edges;
  for (std::size_t bin = 1; bin < most_bins; ++bin) {
    const int value = sorted[bin * (sorted.size() - 1) / most_bins];
    const auto above = std::ranges::upper_bound(sorted, value);
    if (above == sorted.end()) break;
    // Halfway, since the shapes to come lie between those that are known.
    const int edge = std::midpoint(value, *above);
    if (edges.empty() || edge > edges.back()) edges.push_back(edge);
  }
  Column column;
  for (const int edge : edges)
    column.questions.push_back({question.input, question.less, static_cast<std::int16_t>(edge)});
  for (const int value : values)
    column.bins.push_back(static_cast<std::uint8_t>(std::ranges::lower_bound(edges, value) - edges.begin()));
  return column;
}

// Every input that varies, and the ratio of each parameter to each size and to each other.
std::vector<Column> columns_of(std::span<const Lag> lags) {
  std::vector<Column> columns;
  std::vector<std::uint8_t> scaled;
  for (std::uint8_t input = 1; input < TreeInputs::end; ++input) {
    Column column = column_of(lags, {input});
    if (column.questions.empty()) continue;
    columns.push_back(std::move(column));
    if (input < TreeInputs::sizes || input >= TreeInputs::alignments) continue;
    for (const std::uint8_t other : scaled) {
      if (input >= TreeInputs::parameters) columns.push_back(column_of(lags, {input, other}));
    }
    scaled.push_back(input);
  }
  return columns;
}

struct Tally {
  double sum = 0;
  double count = 0;

  [[nodiscard]] double step() const { return sum / (count + leaf_pull); }
  [[nodiscard]] double gain() const { return sum * step(); }
};

class TreeGrower {
 public:
  explicit TreeGrower(std::span<const Lag> lags) : lags_{lags}, columns_{columns_of(lags)} {
    for (const Lag& lag : lags) misses_.push_back(telling_lag * std::log1p(lag.value / telling_lag));
  }

  Tree grow() {
    centre_each_shape();
    Tree tree;
    leaves_.assign(misses_.size(), 0);
    for (std::size_t level = 0; level < Tree::depth; ++level) tree.questions.at(level) = split(std::size_t{1} << level);
    std::array<Tally, 1 << Tree::depth> tallies;
    for (std::size_t at = 0; at < misses_.size(); ++at)
      tallies.at(leaves_[at]).sum += misses_[at], tallies.at(leaves_[at]).count += 1;
    for (std::size_t leaf = 0; leaf < tallies.size(); ++leaf)
      tree.leaves.at(leaf) =
          static_cast<std::int16_t>(std::lround(learning_rate * tallies.at(leaf).step() / Tree::leaf_unit));
    for (std::size_t at = 0; at < misses_.size(); ++at) misses_[at] -= Tree::leaf_unit * tree.leaves.at(leaves_[at]);
    return tree;
  }

 private:
  // What all of a shape's configs miss by changes no ranking, so no tree is spent on it.
  void centre_each_shape() {
    std::vector<Tally> shapes(lags_.back().shape + 1);
    for (std::size_t at = 0; at < misses_.size(); ++at)
      shapes[lags_[at].shape].sum += misses_[at], shapes[lags_[at].shape].count += 1;
    for (std::size_t at = 0; at < misses_.size(); ++at)
      misses_[at] -= shapes[lags_[at].shape].sum / shapes[lags_[at].shape].count;
  }

  // Divides each of so many leaves by the best question.
  Question split(std::size_t leaves) {
    const Column* best = nullptr;
    std::size_t best_bin = 0;
    double best_gain = 0;
    for (const Column& column : columns_) {
      if (random_.uniform() > column_share) continue;
      const std::array<double, most_bins> gains = gains_of(column, leaves);
      for (std::size_t bin = 0; bin < column.questions.size(); ++bin) {
        if (gains.at(bin) > best_gain) std::tie(best, best_bin, best_gain) = std::tuple{&column, bin, gains.at(bin)};
      }
    }
    for (std::size_t at = 0; at < leaves_.size(); ++at)
      leaves_[at] = 2 * leaves_[at] + (best != nullptr && best->bins[at] > best_bin ? 1 : 0);
    return best != nullptr ? best->questions[best_bin] : Question{};
  }

  [[nodiscard]] std::array<double, most_bins> gains_of(const Column& column, std::size_t leaves) const {
    std::vector<Tally> tallies(leaves * most_bins);
    for (std::size_t at = 0; at < misses_.size(); ++at) {
      Tally& tally = tallies[leaves_[at] * most_bins + column.bins[at]];
      tally.sum += misses_[at], tally.count += 1;
    }
    std::array<double, most_bins> gains{};
    for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
      const std::span<Tally> up_to = std::span{tallies}.subspan(leaf * most_bins, column.questions.size() + 1);
      for (std::size_t bin = 1; bin < up_to.size(); ++bin)
        up_to[bin].sum += up_to[bin - 1].sum, up_to[bin].count += up_to[bin - 1].count;
      for (std::size_t bin = 0; bin < up_to.size(); ++bin)
        gains.at(bin) +=
            up_to[bin].gain() + Tally{up_to.back().sum - up_to[bin].sum, up_to.back().count - up_to[bin].count}.gain();
    }
    return gains;
  }

  std::span<const Lag> lags_;
  std::vector<Column> columns_;
  std::vector<double> misses_;       // Of the trees so far, for each lag.
  std::vector<std::size_t> leaves_;  // Of the tree in hand, for each lag.
  Random random_{0};
};

}  // namespace

void TreeInputs::set_problem(const ProblemPlace& place) {
  std::ranges::copy(place.sizes, &values[sizes]);
  std::ranges::copy(place.alignments, &values[alignments]);
  for (std::size_t at = 0; at < std::min(group, place.kind.size()); ++at)
    values.at(kind + at) = input_of(place.kind[at]);
}

void TreeInputs::set_config(const LogSizes& config, const std::optional<CostShape>& shape) {
  std::ranges::copy(config, &values[parameters]);
  values[cost] = log_size(shape ? static_cast<double>(shape->tiles) : 1);
  values[cost + 1] = log_size(shape ? static_cast<double>(shape->steps) : 1);
}

LogSizes inputs_of_config(std::string_view config) {
  LogSizes inputs{};
  for (std::size_t at = 0; at < inputs.size() && !config.empty(); ++at)
    inputs.at(at) = input_of(Value::parse(take_field(config, ',')));
  return inputs;
}

std::vector<Tree> fit_trees(std::span<const Lag> lags) {
  TreeGrower grower{lags};
  std::vector<Tree> trees(most_trees);
  for (Tree& tree : trees) tree = grower.grow();
  return trees;
}

double predict_lag(std::span<const Tree> trees, const TreeInputs& inputs) {
  int sum = 0;
  for (const auto& [questions, leaves] : trees) {
    std::size_t leaf = 0;
    for (const Question& question : questions)
      leaf = 2 * leaf + (difference(inputs, question) > question.threshold ? 1 : 0);
    sum += leaves.at(leaf);
  }
  return sum * Tree::leaf_unit;
}

}  // namespace tunefarm
