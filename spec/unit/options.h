#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/domain/plan.h"

namespace tunefarm {

// A manifest's compiler options, written for either vendor, as one language's compilers take them.
struct Options {
  // From -D and -U. They follow the prelude, whose names they could otherwise spoil.
  std::string definitions;
  // For C++, the first names a standard, C++17 or later. The other vendor's common options are translated or dropped,
  // as is any choice of architecture. Of a setting that is given twice, the last stays.
  std::vector<std::string> arguments;
  // The words of the definitions, which a source may have to keep its declarations of.
  std::vector<std::string> values;
};

Options translate_options(std::span<const std::string> options, Language language);

// Whether it can do no more than change the code. An offline compiler has options that run other programs, and hands
// its arguments to a shell.
bool is_harmless_option(std::string_view argument);

}  // namespace tunefarm
