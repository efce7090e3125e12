#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/domain/plan.h"

namespace tunefarm {

// The directives that give the macros their values, whatever they were before.
std::string definitions_of(std::span<const Macro> macros);

// `source` as it must be to follow those directives, where it has a use of its own for a macro's name:
//   #define TILE 16            is dropped, unless an #undef has shown that it is meant to replace the macro
//   constexpr int TILE = 16;   gets the macro's value, and hides the macro from there on
//   template <int TILE>        hides the macro to the end of that declaration
std::string yielding_to(std::span<const Macro> macros, std::string_view source);

}  // namespace tunefarm
