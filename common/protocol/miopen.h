#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/domain/miopen.h"

// What is particular to `tunefarm-exec-miopen`. Its arguments are a folder that all executors of one worker share, and
// the encoded programs.
namespace tunefarm::executor {

// From the worker's command line, never from a campaign. Paths are as the prefix sees them.
struct MiopenPrograms {
  std::string prefix;  // For quoted_words.
  std::string driver = "MIOpenDriver";
  std::string fin;           // If given, it runs the searches that are MIOpen's own.
  std::string fin_compiler;  // A Fin built for no GPU, which then tests applicability and compiles for the other.
  std::vector<std::string> variables;  // NAME or NAME=value, on top of the allow-list.
};

std::string encode(const MiopenPrograms& programs);
MiopenPrograms decode_programs(std::string_view text);

// -> MiopenAnswered, or Rejected for a survey that fails.
struct AskMiopen {
  static constexpr std::string_view tag = "ask_miopen";
  int device = 0;
  std::string problem;  // Its find key.
  Millis patience{};    // For how long a program may print nothing.
  MiopenQuestion question;
};

struct MiopenAnswered {
  static constexpr std::string_view tag = "miopen_answered";
  MiopenAnswer answer;
};

// MIOpen compiles in silence, and some of its kernels take many minutes.
inline constexpr Millis miopen_patience = std::chrono::minutes{30};

// What shows that a device works: the plainest solver on a tiny problem.
inline constexpr std::string_view miopen_test_problem = "4-8-8-3x3-4-6-6-1-0x0-1x1-1x1-0-NCHW-FP32-F";
inline constexpr std::string_view miopen_test_solver = "ConvDirectNaiveConvFwd";

}  // namespace tunefarm::executor
