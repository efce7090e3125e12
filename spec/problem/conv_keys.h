#pragma once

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

}  // namespace tunefarm
