#include "coordinator/scheduling/retries.h"

#include "common/base/log.h"
#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/store/steering.h"

namespace tunefarm {
namespace {

void set_job_aside(const Context& context, const store::Job& job, const std::string& reason) {
  log::warn("job {} is set aside, until `tunefarm retry`", number_of(job.lease.job));
  const store::SetAsideCounts counts = store::set_aside(context.tx, job.lease.job, reason);
  if (job.kind == message::JobKind::finals || job.kind == message::JobKind::survey) {
    abandon(context, job,
            fmt::format("its {} job failed {} times, last because {}", name_of(job.kind), job.failures + 1, reason));
  } else if (should_fail_search(counts.set_aside, counts.passed)) {
    abandon(context, job, fmt::format("{} of its jobs kept failing, last because {}", counts.set_aside, reason));
  } else {
    advance_finals(context, job.finals);
  }
}

}  // namespace

void retry(const Context& context, const store::Job& job, store::RequeueReason cause, const std::string& reason) {
  sql::Transaction& tx = context.tx;
  const JobId id = job.lease.job;
  log::warn("job {}: {}", number_of(id), reason);
  store::requeue_job(tx, id, cause);
  const store::JobState twin = job.twin ? store::find_job(tx, *job.twin).value().state : store::JobState::cancelled;
  if (job.wanted.empty() || twin == store::JobState::queued || twin == store::JobState::leased) {
    // Whatever is left of it is in its twin too.
    store::cancel_job(tx, id);
    advance_finals(context, job.finals);
    return;
  }
  if (cause == store::RequeueReason::sick_worker) return;
  switch (action_after(job.failures + 1, job.is_divisible() ? job.wanted.size() : 1)) {
    case FailureAction::requeue: break;
    case FailureAction::divide: {
      std::vector<std::vector<store::Candidate>> parts;
      for (const store::Candidate& candidate : job.wanted) parts.push_back({candidate});
      store::divide_job(tx, id, parts);
      break;
    }
    case FailureAction::set_aside: set_job_aside(context, job, reason); break;
  }
}

void handle_worker_fault(const Context& context, Member& member, const store::Job& job, const std::string& reason) {
  const store::Worker& worker = member.worker;
  const bool was_healthy = member.has_finished && member.faults == 0;
  store::set_faults(context.tx, worker.id, ++member.faults);
  const TargetId target = context.search(job).facts.target;
  const bool has_replacement = context.roster.has_healthy_peer(target, job.kind == message::JobKind::compile);
  member.backoff_until = after(backoff_after(member.faults));
  // A worker's second fault on a job always counts, so that the job ends even if no healthy worker takes it.
  const bool is_excused = has_replacement && !was_healthy && std::ranges::count(job.failed_by, worker.id) == 0;
  retry(context, job, is_excused ? store::RequeueReason::sick_worker : store::RequeueReason::worker_fault,
        fmt::format("worker {} could not do it: {}", worker.name, reason));
}

bool retry_some_searches(const Context& context) {
  constexpr int finals_for_each_call = 16;
  const auto retried = store::take_retried_finals(context.tx, context.only, finals_for_each_call);
  if (!retried) return false;
  for (const FinalsId finals : *retried) {
    for (const auto& [search, kind, configs] : store::reopen_for_retry(context.tx, finals)) {
      context.cache.forget(search);
      store::queue_in_batches(context.tx, finals, search, kind, configs);
    }
    advance_finals(context, finals);
  }
  return true;
}

}  // namespace tunefarm
