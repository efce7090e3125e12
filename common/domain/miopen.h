#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/domain/trial.h"

// MIOpen's own solvers, which run on `miopen` targets and nowhere else. Only MIOpen knows which of them apply to a
// problem, and what their configs are. The empty config stands for whatever the install uses with no user db.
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
  std::optional<std::vector<std::string>> configs;  // Nothing if they cannot be listed, so that MIOpen must search.
};

// Of one solver on one problem. A larger space counts as one that cannot be listed.
inline constexpr std::size_t most_listed_configs = 50'000;

// Where MIOpen ends one search. Its own defaults apply to what is not given.
struct MiopenLimits {
  std::optional<std::int64_t> configs;
  std::optional<Millis> time;
};

// Asks which solvers apply to a problem.
struct MiopenSurvey {
  static constexpr std::string_view tag = "survey";
  std::vector<std::string> solvers;  // None for all.
  bool dynamic_only = false;
  bool lists_configs = false;
};

// Has MIOpen search the whole space of one solver.
struct MiopenSearch {
  static constexpr std::string_view tag = "search";
  std::string solver;
  MiopenLimits limits;
};

using MiopenQuestion = std::variant<MiopenSurvey, MiopenSearch>;

struct MiopenAnswer {
  std::vector<MiopenOffer> offers;   // To a survey.
  std::optional<std::string> found;  // By a search, unless the solver has nothing to tune.
  std::optional<Rejection> failure;  // Of a search.
};

}  // namespace tunefarm
