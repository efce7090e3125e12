#pragma once

#include "common/protocol/messages.h"
#include "coordinator/store/searches.h"

namespace tunefarm::store {

enum class JobState { queued, leased, done, cancelled, set_aside };
constexpr auto enum_names(JobState /*tag*/) { return names("queued", "leased", "done", "cancelled", "set_aside"); }

struct Candidate {
  SearchId search{};
  std::string config;
  auto operator<=>(const Candidate&) const = default;
};

struct Job {
  message::Lease lease;
  FinalsId finals{};
  message::JobKind kind{};
  bool deferred = false;
  JobState state{};
  std::optional<WorkerId> worker;
  std::int64_t failures = 0;
  std::vector<WorkerId> failed_by;
  std::optional<JobId> twin;              // Its copy, or the straggler that it is a copy of.
  std::optional<Millis> longest_attempt;  // The longest that a worker held it before handing it back.
  bool has_trials = false;
  std::vector<Candidate> candidates;
  std::vector<Candidate> untried;  // The candidates that have no trial from this job.
  std::vector<Candidate> wanted;   // Those of them that have none from its twin either.

  // Whether it is the survey job in which MIOpen searches a solver whole.
  [[nodiscard]] bool has_library_search() const { return candidates.front().config == library_search; }
  // Whether its configs could as well be in several jobs.
  [[nodiscard]] bool is_divisible() const {
    return kind == message::JobKind::benchmark || kind == message::JobKind::compile;
  }
};

JobId queue_job(sql::Transaction& tx, FinalsId finals, message::JobKind kind, const std::vector<Candidate>& candidates,
                bool deferred = false);

// In jobs of the usual size.
void queue_in_batches(sql::Transaction& tx, FinalsId finals, SearchId search, message::JobKind kind,
                      const std::vector<std::string>& configs);

// For half a minute, the job is left to other workers if there are any.
void avoid_worker(sql::Transaction& tx, JobId job, WorkerId worker);

// These lock the jobs until the transaction ends.
std::optional<Job> find_job(sql::Transaction& tx, JobId id);
std::vector<Job> find_jobs(sql::Transaction& tx, const std::vector<JobId>& ids);

// A cheap check. If it is false, `next_queued_job` finds nothing for any worker.
bool has_queued_job(sql::Transaction& tx, const Demand& demand);

// Locks and returns the next queued job of these kinds: finals first, deferred jobs last. A job that this worker has
// failed is left to its `peers` for ten minutes, unless they have all failed it too. A worker holds only one job with
// `suspect_failures` at a time, so that its death shows which job is to blame.
std::optional<JobId> next_queued_job(sql::Transaction& tx, const Eligibility& eligible,
                                     const std::vector<message::JobKind>& kinds, WorkerId worker,
                                     const std::vector<WorkerId>& peers);

// The number of compiled batches that wait for a device.
std::size_t benchmark_backlog(sql::Transaction& tx, const Demand& demand);

struct LeaseTerms {
  WorkerId worker{};
  Millis term{};
  std::optional<Millis> overdue_after;
};

// Leases a queued job, and stores its `kind`: a compile job becomes a benchmark if a worker with a device takes it.
message::Lease lease_job(sql::Transaction& tx, const Job& job, const LeaseTerms& terms);
// Stores a new job as already leased.
message::Lease add_leased_job(sql::Transaction& tx, const Job& job, const LeaseTerms& terms);

// Call once for each report that is accepted. One that ends with `done` finishes the job.
void note_report(sql::Transaction& tx, const message::Report& report);

enum class RequeueReason { handed_back, lapsed, worker_fault, sick_worker };
constexpr auto enum_names(RequeueReason /*tag*/) {
  return names("handed_back", "lapsed", "worker_fault", "sick_worker");
}

// Only `lapsed` and `worker_fault` are failures.
void requeue_job(sql::Transaction& tx, JobId job, RequeueReason cause);

// Does nothing unless it is queued or leased.
void cancel_job(sql::Transaction& tx, JobId job);

// Cancels the queued and leased jobs that hold one of the search's configs.
void cancel_jobs(sql::Transaction& tx, FinalsId finals, SearchId search);

// Returns those of `leases` that the worker still holds. Its jobs of paused and cancelled campaigns are taken back, at
// no cost in failures.
std::vector<message::Lease> renew_leases(sql::Transaction& tx, WorkerId worker,
                                         const std::vector<message::Lease>& leases, Millis term);
void renew_all_leases(sql::Transaction& tx, Millis term);

// For when their workers are known to have died. False if there were none.
bool expire_leases(sql::Transaction& tx, CampaignId campaign);

struct LapsedLease {
  JobId job{};
  std::string worker_name;
};
std::vector<LapsedLease> lapsed_leases(sql::Transaction& tx, Only only);

// These requeue at no cost in failures.
void hand_back_job(sql::Transaction& tx, JobId job);
void hand_back_jobs(sql::Transaction& tx, WorkerId worker);
void hand_back_jobs(sql::Transaction& tx, CampaignId campaign);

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
