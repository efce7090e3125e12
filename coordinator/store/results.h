#pragma once

#include <functional>
#include <span>
#include <vector>

#include "coordinator/store/imports.h"
#include "sysdb/contents.h"

namespace tunefarm::store {

struct StoredTrial {
  TrialId id{};
  std::string problem;
  std::string solver;
  TargetId target{};
  std::vector<std::string> params;
  std::string config;
  Purpose purpose{};
  std::optional<Fault> fault;
  std::optional<Millis> time;
  std::optional<std::int64_t> samples;
  std::optional<double> error;
  std::optional<bool> repeatable;
  std::optional<std::string> samples_ms;  // Joined by spaces.
  TimingMode timing_mode{};
  JobId job{};
  std::string worker;
  std::optional<std::string> device;
  bool reused = false;
  double stored_at = 0;                // Unix time.
  std::optional<Resources> resources;  // The largest of its kernels'.
  std::optional<std::string> log;
};

// In the order in which they were stored, reused ones too.
void for_each_trial(sql::Transaction& tx, CampaignId campaign, const std::function<void(const StoredTrial&)>& visit);

// All that it takes to repeat a trial, and what came of it then.
struct TrialRecipe {
  CampaignId campaign{};
  std::string problem;
  TargetId target{};
  Hash bundle;
  std::string config;
  Purpose purpose{};
  std::uint64_t seed = 0;
  TimingMode timing_mode{};
  Toolchain toolchain;
  std::optional<Hash> pinned_build;  // If it ran a system DB's binary.
  bool reached_device = false;
  std::optional<Fault> fault;
  std::optional<Millis> time;
  std::optional<std::int64_t> samples;
  std::optional<double> error;
  std::optional<std::string> log;
};

// Voided trials too.
std::optional<TrialRecipe> find_trial(sql::Transaction& tx, TrialId trial);

// Why a record may no longer be what a new measurement would find.
enum class Staleness { broke, source, verification, toolchain };
constexpr auto enum_names(Staleness /*tag*/) { return names("broke", "source", "verification", "toolchain"); }

struct StoredRecord {
  TargetId target{};
  std::int64_t weight = 1;  // The problem's, in the campaign that made the record.
  std::string algorithm;
  bool optimal = true;  // No solver that applies was skipped for its workspace.
  Record record;
  std::optional<Staleness> stale;
  std::optional<double> speed_up_margin;
  bool was_searched_whole = false;  // By a library, whose other configs the farm never saw.
};

// One campaign's records, or else all current ones. They come by target, then by problem in the campaign's order,
// then as rank_records has them. Any `tags` keep only the problems that had one of them.
std::vector<StoredRecord> get_records(sql::Transaction& tx, Only campaign, const std::vector<std::string>& tags = {});
// The same, or a release's. Neither gives imported records.
std::vector<StoredRecord> get_records_in(sql::Transaction& tx, const RecordScope& scope,
                                         const std::vector<std::string>& tags);

// One DB for each target, with its records, the scope's models, and the solvers and code that they need. Older versions
// of a solver, and records that were found wrong, are left out with a warning.
std::vector<SystemDb> assemble_system_dbs(sql::Transaction& tx, const std::vector<StoredRecord>& records,
                                          const RecordScope& scope = {});

// A config that a compile-only campaign built.
struct CompiledConfig {
  std::string problem;
  std::string solver;
  TargetId target{};
  std::string config;
  Hash build;
};
std::vector<CompiledConfig> compiled_configs(sql::Transaction& tx, CampaignId campaign);

// A record's place among the solvers of its problem and target.
struct SolverRank {
  std::int64_t rank = 1;
  bool best_without_workspace = false;
};

// One for each record. They must be in the order that get_records gives.
std::vector<SolverRank> rank_solvers(std::span<const StoredRecord> records);

}  // namespace tunefarm::store
