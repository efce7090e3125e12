#pragma once

#include <functional>

#include "coordinator/store/campaigns.h"
#include "sysdb/contents.h"

// What campaigns have found.
namespace tunefarm::store {

struct StoredTrial {
  TrialId id{};
  std::string problem;
  std::string solver;
  TargetId target{};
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

struct StoredRecord {
  TargetId target{};
  std::int64_t weight = 1;  // The problem's, in the campaign that made the record.
  std::string algorithm;
  bool optimal = true;  // No solver that applies was skipped for its workspace.
  Record record;
};

// One campaign's records, or else all current ones. They come by target, then by problem in the campaign's order,
// then fastest first. Any `tags` keep only the problems that had one of them.
std::vector<StoredRecord> get_records(sql::Transaction& tx, Only campaign, const std::vector<std::string>& tags = {});

// One for each target, with the records' solvers and code objects.
std::vector<SystemDb> assemble_system_dbs(sql::Transaction& tx, const std::vector<StoredRecord>& records);

// A config that a compile-only campaign built.
struct CompiledConfig {
  std::string problem;
  std::string solver;
  TargetId target{};
  std::string config;
  Hash build;
};
std::vector<CompiledConfig> compiled_configs(sql::Transaction& tx, CampaignId campaign);

}  // namespace tunefarm::store
