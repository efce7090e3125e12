#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/enums.h"
#include "common/base/time.h"

// MIOpen's own solvers, which run on `miopen` targets and nowhere else. MIOpen searches their spaces itself, so their
// perf configs are opaque. The empty one stands for whatever the install uses with no user db.
namespace tunefarm {

inline constexpr auto miopen_algorithms = names("GEMM", "Direct", "FFT", "Winograd", "ImplicitGEMM");

// As MIOpen spells it, for that spelling or a manifest's: "implicit_gemm" gives "ImplicitGEMM".
std::optional<std::string> miopen_algorithm(std::string_view name);

// Whether MIOpen's files can hold it.
bool is_miopen_config(std::string_view config);

// Which of MIOpen's solvers a campaign wants. An empty list leaves all in.
struct MiopenChoice {
  std::vector<std::string> solvers;
  std::vector<std::string> algorithms;  // In MIOpen's spelling, if it has them.
  std::vector<std::string> skip_algorithms;
  bool dynamic_only = false;
};

// A solver that applies to a problem, as a survey found it with its default config.
struct MiopenOffer {
  std::string solver;
  std::string algorithm;
  std::string default_config;
  std::optional<Millis> time;  // Not verified, so it only steers.
  std::int64_t workspace_bytes = 0;
  bool may_be_tunable = true;
};

// Where MIOpen ends one search. Its own defaults apply to what is not given.
struct MiopenLimits {
  std::optional<std::int64_t> configs;
  std::optional<Millis> time;
};

}  // namespace tunefarm
