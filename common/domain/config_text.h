#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tunefarm {

// A perf config for people: "BLOCK=64 UNROLL=2". It is left as it is unless there is a name for each of its values.
std::string with_names(std::span<const std::string> names, std::string_view config);

}  // namespace tunefarm
