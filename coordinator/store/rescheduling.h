#pragma once

#include "coordinator/store/jobs.h"

// Jobs that are too long for a worker, late, or keep failing.
namespace tunefarm::store {

// Cancels the job, and queues one for each part, with the same history of failures.
void divide_job(sql::Transaction& tx, JobId job, const std::vector<std::vector<Candidate>>& parts);

// From now on the job goes only to a worker with this much time left, or with no limit.
void require_time(sql::Transaction& tx, JobId job, Millis needed);
// Whether a queued job needs more time than this worker has left.
bool has_job_too_long(sql::Transaction& tx, const Eligibility& eligible);
// For `status`. Only the first call for a worker has an effect.
void note_time_left(sql::Transaction& tx, WorkerId worker, Millis time_left);

// Locks and returns the most overdue job that another worker holds, of the searches with no configs left to hand out.
std::optional<JobId> next_straggler(sql::Transaction& tx, const Eligibility& eligible, WorkerId worker);
void pair_jobs(sql::Transaction& tx, JobId straggler, JobId copy);

// Of the search of the job's first config.
struct SetAsideCounts {
  std::int64_t set_aside = 0;
  std::int64_t passed = 0;
};
SetAsideCounts set_aside(sql::Transaction& tx, JobId job, const std::string& reason);

}  // namespace tunefarm::store
