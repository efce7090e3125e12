#pragma once

#include <optional>

#include "common/domain/trial.h"
#include "spec/space/space.h"

namespace tunefarm {

// One search's trials, for other tuners and for `Recording`.
struct T4Document {
  struct Result {
    Config config;
    std::optional<Fault> fault;
    Millis time{};  // Only without a fault.
    std::vector<Millis> samples;
    std::string timestamp;  // ISO 8601.
  };

  std::string problem;
  std::string solver;
  std::string target;
  std::vector<std::string> parameters;
  std::vector<Result> results;
};

// In the T4 format, version 1.0.0, with a result on each line.
std::string t4_text(const T4Document& document);

}  // namespace tunefarm
