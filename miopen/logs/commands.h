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

enum class Author { person, library };

FlagTable conv_flags();

// Whether `operation` is meant as a convolution, even if it is misspelt.
bool is_conv_operation(std::string_view operation);

// None for an operation that cannot be tuned. `operation` may be any text.
FlagTable flags_of(std::string_view operation);

// The problems that MIOpenDriver would run, one for each direction. `command` is the operation ("convfp16") and its
// arguments, and `batch` stands in for -n. Throws InputError.
std::vector<ConvProblem> read_conv_command(std::span<const std::string> command, std::optional<std::int64_t> batch);

struct LoggedConv {
  ConvProblem conv;  // With the layouts as they were logged, before any is inferred.
  bool may_have_output_padding = false;
};

// The calls for which the library logs `command`. That is not always what MIOpenDriver would run: a transposed one has
// the -k of one group and no output padding, and each layout already has MIOpen's name for it.
std::vector<LoggedConv> read_logged_conv(std::span<const std::string> command);

// The key that MIOpen looks up for tensors whose layouts it names as in `conv`, with `batch` in place of n.
std::string key_for_call(ConvProblem conv, std::optional<std::int64_t> batch);

// The command for which MIOpenDriver looks up exactly this problem's key. Throws InputError if there is none.
std::vector<std::string> write_conv_command(const ConvProblem& conv);

// The rest is for gemm, bnorm, pool and activ.

struct CommandProblems {
  std::vector<Problem> problems;  // One for each direction.
  std::string_view obstacle;      // If there is none: what the primitive lacks, as in "with a fused activation".
};

// Whether `operation` is one of these primitives in a type that it has, as "poolfp16" is.
bool is_builtin_operation(std::string_view operation);

// `command` is such an operation and its arguments, and `batch` stands in for its batch size. Throws InputError.
CommandProblems read_builtin_command(std::span<const std::string> command, std::optional<std::int64_t> batch);

// The gemm in a line that rocBLAS, hipBLASLt or PyTorch's TunableOp logged, from the name of the program or the
// operation on. Throws InputError.
CommandProblems read_blas_call(std::string_view text, std::optional<std::int64_t> batch);

}  // namespace tunefarm
