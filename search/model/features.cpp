#include "search/model/features.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace tunefarm::surrogate {
namespace {

// Usual weights, for features that span about 1.
constexpr float number_weight = 0.3F;
constexpr float flag_weight = 0.4F;
constexpr float roundness_weight = 0.2F;
constexpr float awkwardness_weight = 1.0F;
constexpr float described_weight = 0.4F;
constexpr float slope_weight = 0.2F;
constexpr float own_effect_weight = 0.045F;
// The first two are shared among all the pairs.
constexpr float products_weight = 2.2F;
constexpr float ratios_weight = 0.2F;
constexpr float whole_product_weight = 0.35F;

// Past this many values on an axis, some share a feature.
constexpr std::size_t most_indicators = 16;
constexpr std::size_t most_paired_sizes = 12;
constexpr std::size_t most_remembered = 16'384;
// Smaller sizes tend to be counts of registers or loop steps, for which any number serves.
constexpr std::uint64_t least_awkward = 17;

bool is_size(const Value& value) { return value.is_integer() && value.integer() >= 0; }

// Both too little and too much of a quantity cost time, so its feature is its distance from the middle.
float off_centre(float doublings) { return std::abs(doublings) / 3 - 0.5F; }

}  // namespace

AxisFeatures::AxisFeatures(const Space& space) {
  for (auto axis = space.axes().rbegin(); axis != space.axes().rend(); ++axis) {
    if (axis->values.size() < 2) continue;
    tables_.emplace_back(axis->values.size());
    if (axis->values.size() == 2) {
      add_scale({0, 1}, flag_weight);
      add_slope();
    } else if (std::ranges::any_of(axis->values, &Value::is_string)) {
      add_indicators(Term::Kind::distance, flag_weight / 2);
      add_indicators(Term::Kind::trend, own_effect_weight);
    } else {
      add_numbers(axis->values);
    }
  }
  add_pairs();
  if (terms_.empty()) {
    tables_.push_back({{.features = {0.0F}}});
    terms_.emplace_back();
  }
}

void AxisFeatures::add_numbers(const std::vector<Value>& values) {
  std::vector<double> sorted;
  for (const Value& value : values) sorted.push_back(value.real());
  std::ranges::sort(sorted);
  const bool has_logarithms = sorted.front() > 0 && std::isfinite(sorted.back());
  std::vector<double> marks;
  for (const Value& value : values) {
    const auto rank = static_cast<double>(std::ranges::lower_bound(sorted, value.real()) - sorted.begin());
    marks.push_back(has_logarithms ? std::log2(value.real()) : rank);
  }
  add_scale(marks, number_weight);
  if (tables_.back().front().features.empty()) return add_indicators(Term::Kind::distance, flag_weight / 2);
  add_slope();
  add_indicators(Term::Kind::trend, own_effect_weight);
  if (!std::ranges::all_of(values, is_size)) return;
  add_roundness(values);
  if (!has_logarithms || paired_sizes_ == most_paired_sizes) return;
  ++paired_sizes_;
  const double middle = (std::log2(sorted.front()) + std::log2(sorted.back())) / 2;
  for (std::size_t i = 0; i < marks.size(); ++i) tables_.back()[i].doublings = static_cast<float>(marks[i] - middle);
}

// Hardware comes in powers of two, so sizes that are such powers, or their multiples, often stand apart from their
// neighbours.
void AxisFeatures::add_roundness(const std::vector<Value>& values) {
  std::vector<double> is_power;
  std::vector<double> twos;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto size = static_cast<std::uint64_t>(std::max<std::int64_t>(values[i].integer(), 1));
    is_power.push_back(std::has_single_bit(size) ? 1 : 0);
    twos.push_back(std::countr_zero(size));
    tables_.back()[i].is_awkward = size >= least_awkward && !std::has_single_bit(size);
  }
  if (std::ranges::min(is_power) == 1) return;
  add_scale(is_power, roundness_weight);
  add_scale(twos, roundness_weight);
  if (std::ranges::none_of(tables_.back(), &Level::is_awkward)) return;
  // Lets the findings overrule what is expected of awkward sizes.
  for (Level& level : tables_.back()) level.features.push_back(level.is_awkward ? 1 : 0);
  terms_.push_back({.kind = Term::Kind::trend, .usual_weight = awkwardness_weight});
}

void AxisFeatures::add_scale(const std::vector<double>& marks, float weight) {
  const auto [least, most] = std::ranges::minmax(marks);
  if (least == most) return;
  for (std::size_t i = 0; i < marks.size(); ++i)
    tables_.back()[i].features.push_back(static_cast<float>((marks[i] - least) / (most - least) - 0.5));
  terms_.push_back({.usual_weight = weight});
}

void AxisFeatures::add_indicators(Term::Kind kind, float weight) {
  Table& table = tables_.back();
  const std::size_t width = std::min(table.size(), most_indicators);
  for (std::size_t row = 0; row < table.size(); ++row) {
    for (std::size_t i = 0; i < width; ++i) table[row].features.push_back(i == row % width ? 1 : 0);
  }
  terms_.push_back({.kind = kind, .width = width, .usual_weight = weight});
}

void AxisFeatures::add_slope() {
  for (Level& level : tables_.back()) level.features.push_back(level.features.back());
  terms_.push_back({.kind = Term::Kind::trend, .usual_weight = slope_weight});
}

void AxisFeatures::add_pairs() {
  if (paired_sizes_ < 2) return;
  const std::size_t pairs = paired_sizes_ * (paired_sizes_ - 1) / 2;
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    for (const float weight : {products_weight, ratios_weight})
      terms_.push_back({.kind = Term::Kind::trend, .usual_weight = weight / static_cast<float>(pairs)});
  }
  terms_.push_back({.kind = Term::Kind::trend, .usual_weight = whole_product_weight});
}

void AxisFeatures::append(Index index, Rows& rows) const {
  std::array<float, most_paired_sizes> sizes{};
  for (std::size_t found = 0; const Table& table : tables_) {
    const Level& level = table[index % table.size()];
    rows.insert(rows.end(), level.features.begin(), level.features.end());
    if (level.doublings) sizes.at(found++) = *level.doublings;
    index /= table.size();
  }
  if (paired_sizes_ < 2) return;
  for (std::size_t i = 0; i < paired_sizes_; ++i) {
    for (const float other : std::span{sizes}.first(i))
      rows.insert(rows.end(), {off_centre(sizes.at(i) + other), off_centre(sizes.at(i) - other)});
  }
  // Scaled to the spread of a pair's product.
  rows.push_back(
      off_centre(std::reduce(sizes.begin(), sizes.end()) * std::sqrt(2 / static_cast<float>(paired_sizes_))));
}

int AxisFeatures::awkward_sizes(Index index) const {
  int count = 0;
  for (const Table& table : tables_) {
    count += table[index % table.size()].is_awkward ? 1 : 0;
    index /= table.size();
  }
  return count;
}

DescribedFeatures::DescribedFeatures(const Space& space, Model::Describe describe, std::span<const Index> sample)
    : space_{space}, describe_{std::move(describe)} {
  if (!describe_ || sample.empty()) return;
  constexpr float negligible = 1e-3F;
  std::vector<std::vector<float>> kept;
  for (std::size_t quantity = 0, count = logs_at(sample.front()).size(); quantity < count; ++quantity) {
    std::vector<float> column;
    for (const Index index : sample) column.push_back(logs_at(index).at(quantity));
    const auto [least, most] = std::ranges::minmax(column);
    if (most - least < negligible) continue;
    for (float& value : column) value = (value - least) / (most - least);
    const auto repeats = [&](const std::vector<float>& other) {
      return std::ranges::equal(column, other, [&](float a, float b) { return std::abs(a - b) < negligible; }) ||
             std::ranges::equal(column, other, [&](float a, float b) { return std::abs(a + b - 1) < negligible; });
    };
    if (std::ranges::any_of(kept, repeats)) continue;
    kept.push_back(column);
    scales_.push_back({.quantity = quantity, .least = least, .range = most - least});
  }
}

const std::vector<float>& DescribedFeatures::logs_at(Index index) {
  if (const auto found = remembered_.find(index); found != remembered_.end()) return found->second;
  if (remembered_.size() >= most_remembered) remembered_.clear();
  std::vector<float> logs;
  for (const double quantity : describe_(space_.at(index))) {
    logs.push_back(std::isfinite(quantity) && quantity > 0 ? static_cast<float>(std::log(quantity)) : 0);
  }
  return remembered_[index] = std::move(logs);
}

std::vector<Term> DescribedFeatures::terms() const { return {scales_.size(), Term{.usual_weight = described_weight}}; }

void DescribedFeatures::append(Index index, Rows& rows) {
  if (scales_.empty()) return;
  const std::vector<float>& logs = logs_at(index);
  for (const Scale& scale : scales_) {
    rows.push_back(std::clamp((logs.at(scale.quantity) - scale.least) / scale.range - 0.5F, -1.0F, 1.0F));
  }
}

}  // namespace tunefarm::surrogate
