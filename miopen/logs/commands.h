#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "miopen/logs/flags.h"
#include "spec/problem/conv.h"
#include "spec/problem/problem.h"

// MIOpenDriver's command lines.
namespace tunefarm {

FlagTable conv_flags();

// The problems that MIOpenDriver would run, one for each direction. `command` is the operation ("convfp16") and its
// arguments, and `batch` stands in for -n. Throws InputError.
std::vector<ConvProblem> read_conv_command(std::span<const std::string> command, std::optional<std::int64_t> batch);

// The command that read_conv_command reads as exactly this problem. Throws InputError if there is none.
std::vector<std::string> write_conv_command(const ConvProblem& conv);

// The rest is for gemm, bnorm, pool and activ.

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

// The gemm in a line that rocBLAS, hipBLASLt or PyTorch's TunableOp logged, from the name of the program or the
// operation on. Throws InputError.
CommandProblems read_blas_call(std::string_view text, std::optional<std::int64_t> batch);

}  // namespace tunefarm
