#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/domain/target.h"

namespace tunefarm {

// A manifest's compiler options, written for either vendor, as `language`'s compiler takes them. The other vendor's
// common options are translated or dropped, as is any choice of architecture; the rest pass unchanged. The result
// names one language standard, C++17 or later.
std::vector<std::string> translate_options(std::span<const std::string> options, Language language);

}  // namespace tunefarm
