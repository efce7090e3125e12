#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spec/problem/conv.h"

// MIOpen's two keys for a convolution. The readers throw InputError for a key that MIOpen would not write.
namespace tunefarm {

std::string find_key(const ConvProblem& conv);
ConvProblem from_find_key(std::string_view key);

// A perf key has one tensor's size and layout and no casts, so several problems can share it.
std::string perf_key(const ConvProblem& conv);
// Of the problems that share the key, the one with the smallest x, one layout and no casts.
ConvProblem from_perf_key(std::string_view key);

// "FP32", "INT8".
std::string_view name_in_keys(ConvType type);

// MIOpen's files also have keys that we cannot interpret, such as those of other versions. For them these give nothing.
std::optional<std::string> perf_key_for(std::string_view find_key);

// Of the smallest problem that has the perf key.
std::optional<std::string> find_key_for(std::string_view perf_key);

// It needs only the end of the key.
std::optional<Direction> direction_of(std::string_view find_key);

}  // namespace tunefarm
