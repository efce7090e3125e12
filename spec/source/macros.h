#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/domain/plan.h"

namespace tunefarm {

// The directives that give the macros their values, whatever they were before.
std::string definitions_of(std::span<const Macro> macros);

// `source` as it must be to follow the definitions of the variant's macros, where it has a use of its own for a name:
//   template <int TILE>        hides the macro from the whole source if a kernel's name passes it, and otherwise, as a
//                              function's parameter does, to the end of that declaration
//   #define TILE 16            is dropped, unless it follows a test of the macro's value
//   constexpr int TILE = 16;   gets the macro's value, and hides the macro from there on
// The vendors' and the standard headers see none of the macros.
std::string yielding_to(const Variant& variant, std::string_view source);

// The program's variant without the macros that cannot reach its code, such as a parameter that only sizes the grid.
// All stay if the source pastes tokens or includes a header that would see them.
Variant without_unread_macros(const Program& program);

}  // namespace tunefarm
