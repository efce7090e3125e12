#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spec/problem/problem.h"

// MIOpenDriver's commands for gemm, bnorm, pool and activ.
namespace tunefarm {

struct CommandProblems {
  std::vector<Problem> problems;  // One for each direction.
  std::string_view obstacle;      // If there is none: what the primitive lacks, as in "with a fused activation".
};

// Whether `operation` is one of these primitives in a type that it has, as "poolfp16" is.
bool is_builtin_operation(std::string_view operation);

// Whether `word` is a flag of `operation`, which may be any text.
bool is_flag_of(std::string_view operation, std::string_view word);

// `command` is such an operation and its arguments, and `batch` stands in for its batch size. Throws InputError.
CommandProblems read_builtin_command(std::span<const std::string> command, std::optional<std::int64_t> batch);

}  // namespace tunefarm
