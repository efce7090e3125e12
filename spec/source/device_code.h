#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tunefarm {

// `source` without its host code, and without the declarations that `roots` cannot need. A root is C++ text, such as a
// kernel's name. Directives stay, and all that stays keeps its line. What cannot be judged stays too.
std::string device_code_of(std::string_view source, std::span<const std::string> roots);

// Without the `static`, `const` or `extern` that would keep a runtime from finding and filling these variables.
std::string with_open_variables(std::string_view source, std::span<const std::string> variables);

}  // namespace tunefarm
