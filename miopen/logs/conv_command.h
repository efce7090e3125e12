#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "miopen/logs/flags.h"
#include "spec/problem/conv.h"

namespace tunefarm {

FlagTable conv_flags();

// The problems that MIOpenDriver would run, one for each direction. `command` is the operation ("convfp16") and its
// arguments, and `batch` stands in for -n. Throws InputError.
std::vector<ConvProblem> read_conv_command(std::span<const std::string> command, std::optional<std::int64_t> batch);

// The command that read_conv_command reads as exactly this problem. Throws InputError if there is none.
std::vector<std::string> write_conv_command(const ConvProblem& conv);

}  // namespace tunefarm
