#include "coordinator/search/finals.h"

#include <algorithm>

namespace tunefarm {

const Finalist& choose_winner(std::span<const Finalist> finalists, const std::optional<std::string>& default_config,
                              const std::optional<std::string>& current_record) {
  constexpr double tie_band = 1.02;
  const Finalist& fastest = *std::ranges::min_element(finalists, {}, &Finalist::time);
  const auto if_tied = [&](const std::optional<std::string>& config) -> const Finalist* {
    for (const Finalist& finalist : finalists) {
      if (finalist.config == config && finalist.time <= tie_band * fastest.time) return &finalist;
    }
    return nullptr;
  };
  const Finalist* record = if_tied(current_record);
  const Finalist* standard = if_tied(default_config);
  if (record != nullptr && (standard == nullptr || record->time <= standard->time)) return *record;
  return standard != nullptr ? *standard : fastest;
}

}  // namespace tunefarm
