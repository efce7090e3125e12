#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tunefarm {

// A config or a problem's key, with the Python values that were escaped to make words, such as `_.None`, as Python
// shows them.
std::string with_plain_values(std::string_view text);

// A perf config for people: "BLOCK=64 UNROLL=2". It is left as it is unless there is a name for each of its values.
std::string with_names(std::span<const std::string> names, std::string_view config);

}  // namespace tunefarm
