#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spec/problem/builtin.h"

// Finds the problem in a line, among whatever loggers, shells and people put around it.
namespace tunefarm {

inline constexpr std::string_view driver_program = "MIOpenDriver";
inline constexpr std::string_view rocblas_bench = "rocblas-bench";
inline constexpr std::string_view hipblaslt_bench = "hipblaslt-bench";

enum class LineKind {
  blank,  // Or a comment.
  commented_out,
  command,  // For MIOpenDriver.
  blas_call,
  find_key,
  assignments,
  other_text,
};

struct Line {
  LineKind kind = LineKind::blank;
  std::string_view text;  // From the operation, the key or the primitive's name to the end of the line.
};

// `line` with ASCII in place of the spaces, dashes and quotes of word processors and web pages. Nothing if it is ASCII.
std::optional<std::string> in_plain_ascii(std::string_view line);

// Quick for other text, which is most of a log.
Line classify(std::string_view line, const FieldsByPrimitive& primitives);

// For a line of other text that looks as if it was meant as a problem: what keeps it from being one.
std::optional<std::string> near_miss(std::string_view line, const FieldsByPrimitive& primitives);

bool has_several_conv_flags(std::string_view line);

// The words of `Line::text`, up to a comment, a pipe or a closing quote, without redirections. Throws InputError if a
// second command follows.
std::vector<std::string> shell_words(std::string_view text);

}  // namespace tunefarm
