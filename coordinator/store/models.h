#pragma once

#include <map>
#include <set>

#include "coordinator/store/imports.h"
#include "search/prediction/solver_model.h"

// The models for unseen shapes, and the measurements that they are fitted to.
namespace tunefarm::store {

// The trials that one model may learn from: those that a search would reuse.
struct TrialSource {
  std::shared_ptr<const Solver> solver;
  TargetId target{};
  Toolchain toolchain;
  TimingMode timing_mode{};
};

// All the trials that one config passed for one problem.
struct PooledTime {
  std::string problem;
  std::string config;
  Millis time{};
  std::optional<Millis> tuning_time;  // Without those that `model` or `compare` asked for.
  std::optional<Hash> build;
  bool has_code = false;  // The build was not pruned.
};
std::vector<PooledTime> pooled_times(sql::Transaction& tx, const TrialSource& source);

// For any problem, and in any timing mode.
std::set<std::string> rejected_configs(sql::Transaction& tx, const TrialSource& source);

struct Measurements {
  const TrialSource* source = nullptr;
  std::map<std::string, std::vector<std::string>> configs;  // By problem key.
};

// Adds a campaign whose benchmark jobs time just these configs. Like a comparison, it makes no record and is never the
// latest campaign. With a `fingerprint`, a cluster's coordinator leaves it alone.
CampaignId add_measurements(sql::Transaction& tx, const std::string& name, const CampaignSettings& settings,
                            const std::vector<Measurements>& wanted, const std::optional<Hash>& fingerprint);

// The unfinished campaigns from `add_measurements` with this name: of local runs if `local`, else of a cluster.
std::vector<CampaignId> unfinished_measurements(sql::Transaction& tx, const std::string& name, bool local);

struct StoredModel {
  SolverModel model;
  std::vector<Hash> builds;  // Exported with the model.
};

// It takes the place of the solver's earlier models on that target.
void add_model(sql::Transaction& tx, const TrialSource& source, const StoredModel& stored);

// A release's, or else the newest of a campaign's solvers or of all. One of an older source, or with a config that has
// since been rejected, is left out with a warning.
std::vector<StoredModel> exported_models(sql::Transaction& tx, TargetId target, const RecordScope& scope);

// Gives a new release the models that would now be exported for the solvers of its records.
void pin_models(sql::Transaction& tx, ReleaseId release);

}  // namespace tunefarm::store
