#pragma once

#include "coordinator/store/jobs.h"
#include "search/cross_check.h"

// Workers whose results are not believed, and the undoing of their work.
namespace tunefarm::store {

// Each worker's latest time for the config of `trial`, in its search or in `equivalents`, with the same toolchain and
// timing mode. Restarts of a worker count as one, except for the process that made `trial`. Times from before the
// device's last lifted quarantine are left out.
std::vector<WorkerTime> worker_times(sql::Transaction& tx, TrialId trial, const std::vector<SearchId>& equivalents);

// Notes that the workers' times agreed at these trials, so that a later quarantine voids nothing before them.
void vouch_for(sql::Transaction& tx, const std::vector<WorkerTime>& agreeing);

// Whether another worker accepted the rejected config, and this is the only worker with such a rejection in the search.
bool is_contested(sql::Transaction& tx, TrialId rejection);

struct QuarantineCause {
  WorkerId worker{};
  std::string reason;
  std::optional<TrialId> bad_trial;  // The trial that cannot be true.
  TrialId last_good{};               // The worker's trials up to this one are known to be good.
};

// What must be measured again.
struct VoidedWork {
  FinalsId finals{};
  SearchId search{};
  std::vector<std::string> configs;  // None if only its finals were voided.
};
// Voids the worker's trials since it was last known to be good, and at least from `bad_trial` on, and takes them out
// of their searches' counts.
std::vector<VoidedWork> quarantine(sql::Transaction& tx, const QuarantineCause& cause);

// Makes the search, its finals and its campaign unfinished again.
void reopen(sql::Transaction& tx, const VoidedWork& voided);

// Those that are connected and quarantined, or have a GPU of a worker that is.
std::vector<WorkerId> barred_workers(sql::Transaction& tx);

struct Quarantine {
  WorkerId worker{};
  std::string name;
  std::string host;
  std::string since;  // ISO 8601.
  std::int64_t voided = 0;
  std::string reason;
};
// Those in force.
std::vector<Quarantine> quarantines(sql::Transaction& tx);

// Whether a quarantine of the worker was lifted since it began on the search.
bool was_quarantine_lifted(sql::Transaction& tx, WorkerId worker, SearchId search);

// By the worker's name or number. Returns how many were lifted. Voided trials stay void.
std::int64_t lift_quarantine(sql::Transaction& tx, const std::string& worker);

}  // namespace tunefarm::store
