#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/domain/trial.h"
#include "search/prediction/solver_model.h"
#include "spec/solver/solver.h"

namespace tunefarm {

enum class Origin { measured, imported };
constexpr auto enum_names(Origin /*tag*/) { return names("measured", "imported"); }

// A solver's confirmed best config for a problem.
struct Record {
  std::string problem;  // Its key.
  std::string solver;   // Its id.
  std::string config;   // The perf config.
  Hash solver_bundle;   // The version of the solver that was measured.
  Millis time{};
  std::optional<std::string> default_config;
  std::optional<Millis> default_time;
  std::int64_t workspace_bytes = 0;
  Origin origin = Origin::measured;
  Verification verification = Verification::none;
  TimingMode timing_mode = TimingMode::cold;
  Toolchain toolchain;
  std::string measured_at;    // ISO 8601.
  std::optional<Hash> build;  // Its key.
  // Files of format 1 do not have these.
  std::optional<std::string> device;   // A token for the device that timed it.
  std::optional<bool> was_beaten;      // Another solver was faster in the same finals.
  std::optional<bool> repeatable;      // Whether several runs gave the same bits.
  std::optional<std::string> project;  // A token for the file that the solver's first version came from.
  bool operator==(const Record&) const = default;
};

// A config that crashed or computed wrongly for some problem, and so is never guessed for another.
struct RejectedConfig {
  Hash solver_content;
  std::string config;
  // The rest is empty where it is not known.
  Hash solver_verification;
  std::string problem;
  std::string found_at;  // ISO 8601.
  std::string compiler;  // Empty too for an opaque solver, whose next run may differ in anything.
  auto operator<=>(const RejectedConfig&) const = default;
};

// What came of running a config on awkward shapes. Only one that passed is handed out for a shape that was not tuned.
struct ProbedConfig {
  SolverVersion solver;
  std::string config;
  std::string fixed_fields;  // The result holds only for problems with these, as in "dtype=fp32 taps=9".
  std::optional<std::string> failure;
  auto operator<=>(const ProbedConfig&) const = default;
};

// What a system DB holds, whatever its format. The order of the lists has no meaning.
struct SystemDb {
  Target target;
  std::vector<Record> records;  // At most one for each problem and solver.
  std::vector<std::shared_ptr<const Solver>> solvers;
  std::vector<Build> builds;
  std::map<Hash, Bytes> objects;    // Compressed with zstd; by the hash of the uncompressed bytes.
  std::vector<SolverModel> models;  // At most one for each solver.
  std::set<RejectedConfig> rejected;
  std::set<ProbedConfig> probed;
};

}  // namespace tunefarm
