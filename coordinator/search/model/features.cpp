#include "coordinator/search/model/features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace tunefarm::surrogate {
namespace {

constexpr float rank_weight = 1.0F;
constexpr float flag_weight = 0.3F;
constexpr float power_weight = 0.3F;
constexpr float described_weight = 0.5F;
// Past this many values on an axis, some share a feature.
constexpr std::size_t most_indicators = 16;
constexpr std::size_t most_remembered = 16'384;

bool is_power_of_two(const Value& value) {
  return value.is_integer() && value.integer() >= 0 && std::popcount(static_cast<std::uint64_t>(value.integer())) <= 1;
}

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
      table = {{-0.5F}, {0.5F}};
      terms_.push_back({.usual_weight = flag_weight});
    } else if (std::ranges::any_of(axis->values, &Value::is_string)) {
      add_names(table);
    } else {
      add_numbers(axis->values, table);
    }
  }
  if (terms_.empty()) {
    tables_.push_back({{0.0F}});
    terms_.emplace_back();
  }
}

void AxisFeatures::add_names(Table& table) {
  terms_.push_back({.width = add_indicators(table), .usual_weight = flag_weight / 2});
}

void AxisFeatures::add_numbers(const std::vector<Value>& values, Table& table) {
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return values[i].real(); });
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    table[order[rank]].push_back(static_cast<float>(rank) / static_cast<float>(order.size() - 1) - 0.5F);
  }
  terms_.push_back({.usual_weight = rank_weight});

  // Hardware comes in powers of two, so sizes that are such powers often stand apart from their neighbours.
  if (std::ranges::any_of(values, is_power_of_two) && !std::ranges::all_of(values, is_power_of_two)) {
    for (std::size_t i = 0; i < values.size(); ++i) table[i].push_back(is_power_of_two(values[i]) ? 1 : 0);
    terms_.push_back({.usual_weight = power_weight});
  }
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
