#include "search/model/features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace tunefarm::surrogate {
namespace {

// Usual weights, for features that span about 1.
constexpr float rank_weight = 0.4F;
constexpr float flag_weight = 0.4F;
constexpr float roundness_weight = 0.15F;
constexpr float described_weight = 0.4F;
constexpr float slope_weight = 0.2F;
constexpr float own_effect_weight = 0.03F;
// Past this many values on an axis, some share a feature.
constexpr std::size_t most_indicators = 16;
constexpr std::size_t most_remembered = 16'384;

bool is_size(const Value& value) { return value.is_integer() && value.integer() >= 0; }

// Gives each row a feature that is 1 for it alone, and returns how many features that adds.
std::size_t add_indicators(std::vector<std::vector<float>>& table) {
  const std::size_t width = std::min(table.size(), most_indicators);
  for (std::size_t row = 0; row < table.size(); ++row) {
    for (std::size_t i = 0; i < width; ++i) table[row].push_back(i == row % width ? 1 : 0);
  }
  return width;
}

}  // namespace

AxisFeatures::AxisFeatures(const Space& space) {
  for (auto axis = space.axes().rbegin(); axis != space.axes().rend(); ++axis) {
    if (axis->values.size() < 2) continue;
    Table& table = tables_.emplace_back(axis->values.size());
    if (table.size() == 2) {
      add_scale({0, 1}, flag_weight);
      add_slope();
    } else if (std::ranges::any_of(axis->values, &Value::is_string)) {
      terms_.push_back({.width = add_indicators(table), .usual_weight = flag_weight / 2});
      add_own_effects();
    } else {
      add_numbers(axis->values);
    }
  }
  if (terms_.empty()) {
    tables_.push_back({{0.0F}});
    terms_.emplace_back();
  }
}

void AxisFeatures::add_numbers(const std::vector<Value>& values) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return values[i].real(); });
  std::vector<std::size_t> ranks(values.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
  add_scale(ranks, rank_weight);
  add_slope();
  add_own_effects();
  if (!std::ranges::all_of(values, is_size)) return;

  // Hardware comes in powers of two, so sizes that are such powers, or their multiples, often stand apart from their
  // neighbours.
  std::vector<std::size_t> is_power;
  std::vector<std::size_t> twos;
  for (const Value& value : values) {
    const auto size = static_cast<std::uint64_t>(std::max<std::int64_t>(value.integer(), 1));
    is_power.push_back(std::has_single_bit(size) ? 1 : 0);
    twos.push_back(std::countr_zero(size));
  }
  if (std::ranges::min(is_power) == 1) return;
  add_scale(is_power, roundness_weight);
  add_scale(twos, roundness_weight);
}

void AxisFeatures::add_scale(const std::vector<std::size_t>& marks, float weight) {
  const auto [least, most] = std::ranges::minmax(marks);
  if (least == most) return;
  for (std::size_t i = 0; i < marks.size(); ++i) {
    tables_.back()[i].push_back(static_cast<float>(marks[i] - least) / static_cast<float>(most - least) - 0.5F);
  }
  terms_.push_back({.usual_weight = weight});
}

void AxisFeatures::add_slope() {
  for (std::vector<float>& features : tables_.back()) features.push_back(features.back());
  terms_.push_back({.kind = Term::Kind::trend, .usual_weight = slope_weight});
}

void AxisFeatures::add_own_effects() {
  terms_.push_back(
      {.kind = Term::Kind::trend, .width = add_indicators(tables_.back()), .usual_weight = own_effect_weight});
}

void AxisFeatures::append(Index index, Rows& rows) const {
  for (const Table& table : tables_) {
    const std::vector<float>& features = table[index % table.size()];
    rows.insert(rows.end(), features.begin(), features.end());
    index /= table.size();
  }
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
