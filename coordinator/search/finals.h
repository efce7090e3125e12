#pragma once

#include <optional>
#include <span>
#include <string>

#include "common/time.h"

namespace tunefarm {

// How many of a search's fastest configs go to the finals, beside the default and the current record.
inline constexpr int leaders_in_finals = 3;

struct Finalist {
  std::string config;
  Millis time{};
};

// The fastest of one solver's finalists, which must all have been timed on one device. Within 2% of it, the current
// record stays, and failing that the default wins, so that noise does not change the answer. The winner is never
// slower than the default. `finalists` must not be empty.
const Finalist& choose_winner(std::span<const Finalist> finalists, const std::optional<std::string>& default_config,
                              const std::optional<std::string>& current_record);

}  // namespace tunefarm
