#pragma once

#include "coordinator/store/jobs.h"
#include "search/suspicion.h"

// Workers whose results are not believed, and the undoing of their work.
namespace tunefarm::store {

// What each worker last measured for the candidate, in its search or in `equivalents`, with the toolchain and timing
// mode of `trial`, which is one of them. A worker that was restarted under its name counts once, apart from the process
// that made `trial`. What was measured before a quarantine of that device was lifted is left out.
std::vector<Testimony> testimonies(sql::Transaction& tx, TrialId trial, const std::vector<SearchId>& equivalents);

// Notes that the workers' times agreed at these trials, so that a later quarantine voids nothing before them.
void vouch_for(sql::Transaction& tx, const std::vector<Testimony>& agreeing);

// Whether another worker accepted the config of this rejection, and no other has rejected an accepted one in its
// search.
bool is_contested(sql::Transaction& tx, TrialId rejection);

struct Charge {
  WorkerId worker{};
  std::string reason;
  std::optional<TrialId> culprit;  // The trial that cannot be true.
  TrialId sound{};                 // The worker's trials up to this one are known to be good.
};

// Voids the worker's trials since it was last known or vouched to be good, and at least since the culprit, and takes
// them out of their searches' counts. Returns what has to be measured again.
struct Undone {
  FinalsId finals{};
  SearchId search{};
  std::vector<std::string> configs;  // None if only its finals were voided.
};
std::vector<Undone> quarantine(sql::Transaction& tx, const Charge& charge);

// Makes the search, its finals and its campaign unfinished again.
void reopen(sql::Transaction& tx, const Undone& undone);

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
bool was_let_back(sql::Transaction& tx, WorkerId worker, SearchId search);

// By the worker's name or number. Returns how many were lifted. Voided trials stay void.
std::int64_t lift_quarantine(sql::Transaction& tx, const std::string& worker);

}  // namespace tunefarm::store
