#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spec/problem/conv.h"

// What can be told from a table's key. MIOpen's files also have keys that we cannot interpret, such as those of other
// versions; for them these give nothing.
namespace tunefarm::miopen {

std::optional<std::string> perf_key_for(std::string_view find_key);

// Of the smallest problem that has the perf key.
std::optional<std::string> find_key_for(std::string_view perf_key);

// It needs only the end of the key.
std::optional<Direction> direction_of(std::string_view find_key);

}  // namespace tunefarm::miopen
