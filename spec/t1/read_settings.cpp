#include <cmath>

#include "common/base/text.h"
#include "spec/t1/parts.h"

namespace tunefarm::t1 {
namespace {

enum class Budget { duration, count, fraction };
constexpr auto budget_names = names("TuningDuration", "ConfigurationCount", "ConfigurationFraction");

template <class T>
void tighten(std::optional<T>& limit, T value) {
  limit = std::min(limit.value_or(value), value);
}

double configs_in(double fraction, const Entry& value, const SpaceSpec& space) {
  if (fraction > 1) value.fail("a fraction is at most 1");
  const std::optional<std::uint64_t> valid = space.count();
  if (!valid) value.fail("the space is too large to count, so a fraction of it is unknown; use ConfigurationCount");
  return std::round(fraction * static_cast<double>(*valid));
}

// The first limit that is reached ends the search.
void add_limit(Budget kind, const Entry& value, const SpaceSpec& space, CampaignSettings& settings) {
  constexpr double largest = 1e9;
  const double amount = value.number().real();
  if (amount <= 0 || amount > largest) value.fail("write a number above 0 and at most 1e9");
  if (kind == Budget::duration) return tighten(settings.max_time, Millis{1e3 * amount});
  const double configs = kind == Budget::fraction ? configs_in(amount, value, space) : amount;
  tighten(settings.max_configs, std::max<std::int64_t>(1, static_cast<std::int64_t>(configs)));
}

void read_search(const Entry& search, const SpaceSpec& space, CampaignSettings& settings) {
  const std::string name = to_lower(search.at("Name").string());
  if (name == "deterministic" || name == "brute_force") settings.strategy = Strategy::exhaustive;
  if (name == "random" || name == "random_sample") settings.strategy = Strategy::random;
  for (const Entry& attribute : search.list("Attributes")) {
    const std::string key = attribute.at("Name").string();
    if (key == "max_fevals") add_limit(Budget::count, attribute.at("Value"), space, settings);
    if (key == "time_limit") add_limit(Budget::duration, attribute.at("Value"), space, settings);
  }
}

}  // namespace

CampaignSettings read_settings(const Entry& file, const SpaceSpec& space) {
  CampaignSettings settings;
  if (const auto search = file.find("Search")) read_search(*search, space, settings);
  for (const Entry& budget : file.list("Budget")) {
    add_limit(static_cast<Budget>(budget.at("Type").choice(budget_names)), budget.at("BudgetValue"), space, settings);
  }
  return settings;
}

}  // namespace tunefarm::t1
