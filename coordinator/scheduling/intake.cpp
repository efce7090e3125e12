#include "coordinator/scheduling/intake.h"

#include <set>
#include <tuple>
#include <utility>

#include "coordinator/scheduling/lifecycle.h"
#include "coordinator/scheduling/miopen.h"
#include "coordinator/scheduling/retries.h"
#include "coordinator/scheduling/trust.h"
#include "coordinator/scheduling/validation.h"
#include "coordinator/store/budgets.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/findings.h"
#include "coordinator/store/trials.h"
#include "search/finals.h"

namespace tunefarm {
namespace {

using message::JobEnd;
using message::JobKind;
using message::Verdict;

std::optional<std::string> flaw_in(const Context& context, const store::Worker& worker, const store::Job& job,
                                   const message::Report& report) {
  const TargetId target = context.search(job).facts.target;
  std::vector<std::string> devices;
  for (const store::Device& device : worker.devices) {
    if (device.target_id == target) devices.push_back(device.info.uid);
  }
  const auto is_valid = [&](const store::Candidate& candidate) {
    return context.search(candidate.search).instance.accepts(candidate.config);
  };
  return find_flaw(report, {job, devices, is_valid});
}

// A tight budget sends few leaders to the finals. If those are rejected, the next gets the turn that it would have had.
bool has_runner_up(sql::Transaction& tx, const ActiveSearch& search, const store::Job& job) {
  if (!search.settings.is_limited()) return false;
  const auto was_rejected = [&](const store::Candidate& each) {
    return each.search == search.facts.id && search.board.is_rejected(each.config);
  };
  const std::vector<Scoreboard::Score> left = search.board.scores();
  return std::ranges::any_of(job.candidates, was_rejected) && !left.empty() &&
         std::ranges::count(job.candidates, store::Candidate{search.facts.id, left.front().config}) == 0 &&
         store::rejected_finalists(tx, search.facts.id) < usual_leaders;
}

void make_records(const Context& context, const store::Job& job, const std::vector<message::Trial>& trials) {
  std::map<SearchId, std::vector<Finalist>> passed;
  std::map<store::Candidate, std::optional<std::int64_t>> workspaces;
  for (const message::Trial& trial : trials) {
    if (const auto* timing = std::get_if<Timing>(&trial.outcome)) {
      passed[trial.search].emplace_back(trial.config, *timing);
      workspaces[{trial.search, trial.config}] = timing->workspace_bytes;
    }
  }
  for (auto& [id, finalists] : passed) {
    const ActiveSearch& search = context.search(id);
    const auto workspace_of = [&](const Finalist& finalist) {
      return workspaces.at({search.facts.id, finalist.config}).value_or(search.instance.workspace_bytes());
    };
    // MIOpen's solvers were admitted by their default's workspace, and another config may need more.
    const auto is_over = [&](const Finalist& each) {
      return workspace_of(each) > search.settings.max_workspace.value_or(INT64_MAX);
    };
    if (!std::ranges::all_of(finalists, is_over)) std::erase_if(finalists, is_over);
    const std::optional<std::string> record = store::current_record_config(context.tx, id);
    // Another campaign made a record while this job ran. Leaving the search unconfirmed repeats the finals with it.
    if (record && std::ranges::count(job.candidates, store::Candidate{id, *record}) == 0 &&
        std::ranges::count(incumbents(context.tx, search), *record) > 0) {
      continue;
    }
    const Finalist& winner = choose_winner(finalists, search.facts.default_config, record);
    store::add_record(context.tx, job.lease.job, {id, winner.config}, workspace_of(winner),
                      figures_of(winner, finalists, search.facts.default_config));
    if (!has_runner_up(context.tx, search, job)) store::confirm_search(context.tx, id, winner.estimate.time);
  }
}

void queue_benchmarks(sql::Transaction& tx, const ActiveSearch& search, const store::Job& job,
                      const std::vector<message::Compiled>& compiled) {
  for (const bool deferred : {false, true}) {
    std::vector<store::Candidate> candidates;
    for (const message::Compiled& each : compiled) {
      if ((each.uses_scratch && search.defers_scratch()) == deferred) candidates.push_back({each.search, each.config});
    }
    if (!candidates.empty()) store::queue_job(tx, job.finals, JobKind::benchmark, candidates, deferred);
  }
}

Millis time_spent(const std::vector<message::Trial>& trials, const std::vector<message::Compiled>& compiled) {
  Millis spent{0};
  for (const message::Trial& trial : trials) spent += trial.spent;
  for (const message::Compiled& each : compiled) spent += each.spent;
  return spent;
}

// Returns whether the search has used up its time.
bool advance_search(sql::Transaction& tx, ActiveSearch& search, const store::Job& job,
                    const std::vector<message::Trial>& trials, const std::vector<message::Compiled>& compiled) {
  std::int64_t passed = 0;
  std::int64_t rejected = 0;
  for (const message::Trial& trial : trials) {
    if (!trial.anchor) ++(std::holds_alternative<Timing>(trial.outcome) ? passed : rejected);
    (trial.anchor ? search.costs.anchors : search.costs.trials).add(trial.spent);
  }
  for (const message::Compiled& each : compiled) search.costs.compiles.add(each.spent);
  if (search.settings.compile_only) {
    store::add_compiled(tx, compiled);
    passed += std::ssize(compiled);
  } else {
    queue_benchmarks(tx, search, job, compiled);
  }
  const Millis spent = time_spent(trials, compiled);
  store::add_progress(tx, search.facts.id, {passed, rejected, spent, search.board.best()});
  search.facts.spent += spent;
  if (!search.settings.max_time || search.facts.spent < *search.settings.max_time) return false;
  // A budget that compiling alone used up must still end with one measured config.
  return search.settings.compile_only || passed + rejected > 0;
}

std::function<ToolchainId(SearchId)> toolchains_of(const Context& context, const store::Worker& worker) {
  return [&](SearchId search) {
    return store::put_toolchain_for(context.tx, context.search(search).instance.solver(), worker);
  };
}

std::vector<StoredResult> store_trials(const Context& context, const store::Worker& worker, const store::Job& job,
                                       const std::vector<message::Trial>& trials) {
  // A search that is loaded after the insert would see these trials twice.
  for (const message::Trial& trial : trials) std::ignore = context.search(trial.search);
  const ActiveSearch& first = context.search(job);
  std::vector<StoredResult> results;
  for (Observation& seen : store::add_trials(context.tx, job, worker, first.settings, input_seed(first, job), trials,
                                             toolchains_of(context, worker))) {
    const SearchId search = trials[results.size()].search;
    const std::optional<AnchorCheck> anchor_check = context.search(search).observe(context.tx, seen);
    results.push_back({search, std::move(seen), anchor_check});
  }
  return results;
}

// Removes the results that the job's twin has already reported. Such trials are stored as void, so that every
// acknowledged trial is in the store and none counts twice.
void void_duplicates(const Context& context, const store::Worker& worker, const store::Job& job,
                     std::vector<message::Trial>& trials, std::vector<message::Compiled>& compiled) {
  const auto is_wanted = [&](const auto& result) {
    return std::ranges::count(job.wanted, store::Candidate{result.search, result.config}) > 0;
  };
  std::erase_if(compiled, std::not_fn(is_wanted));
  const auto tail = std::ranges::stable_partition(
      trials, [&](const message::Trial& trial) { return trial.anchor || is_wanted(trial); });
  const std::vector<message::Trial> late{tail.begin(), tail.end()};
  if (late.empty()) return;
  trials.erase(tail.begin(), tail.end());
  const ActiveSearch& search = context.search(job);
  std::vector<TrialId> ids;
  for (const Observation& each : store::add_trials(context.tx, job, worker, search.settings, input_seed(search, job),
                                                   late, toolchains_of(context, worker))) {
    ids.push_back(each.trial);
  }
  store::void_trials(context.tx, ids);
  store::add_spent_time(context.tx, search.facts.campaign, time_spent(late, {}));
}

// Once a job and its twin have covered every config between them, both are cancelled. Returns whether they have.
bool end_twin_jobs(sql::Transaction& tx, const store::Job& job, const std::vector<message::Trial>& trials, JobEnd end) {
  const auto counted_now = std::ranges::count(trials, false, &message::Trial::anchor);
  if (!job.twin || (end != JobEnd::done && counted_now < std::ssize(job.wanted))) return false;
  store::cancel_job(tx, *job.twin);
  store::cancel_job(tx, job.lease.job);
  return true;
}

}  // namespace

message::Receipt take_report(const Context& context, Member& member, const message::Report& report,
                             std::set<FinalsId>& to_advance) {
  sql::Transaction& tx = context.tx;
  const store::Worker& worker = member.worker;
  const std::optional<store::Job> job = context.reads.take_job(report.lease.job);
  if (!job || job->lease != report.lease || job->worker != worker.id) return {Verdict::stale};
  if (job->state == store::JobState::done) return {Verdict::accepted};
  if (job->state != store::JobState::leased) return {Verdict::stale};
  if (const auto flaw = flaw_in(context, worker, *job, report)) {
    retry(context, *job, store::RequeueReason::worker_fault,
          fmt::format("worker {} sent an invalid report: {}", worker.name, *flaw));
    add_strike(context, member, *job, "sent an invalid report: " + *flaw);
    return {Verdict::invalid, *flaw};
  }

  store::note_report(tx, report);
  if (report.end == JobEnd::done) {
    member.has_finished = true;
    if (std::exchange(member.faults, 0) > 0) store::set_faults(tx, worker.id, 0);
  }
  if (report.survey) {
    take_survey(context, worker, *job, *report.survey);
    return {Verdict::accepted};
  }

  std::vector<message::Trial> trials = report.trials;
  std::erase_if(trials, [&](const message::Trial& trial) {
    const store::Candidate candidate{trial.search, trial.config};
    if (trial.anchor) return store::has_trial(tx, *job, candidate);
    return std::ranges::count(job->untried, candidate) == 0;
  });
  std::vector<message::Compiled> compiled = report.compiled;
  if (job->twin) void_duplicates(context, worker, *job, trials, compiled);
  const std::vector<StoredResult> results = store_trials(context, worker, *job, trials);
  for (const message::Probe& probe : report.probes) {
    store::add_probe(tx, worker.id, toolchains_of(context, worker)(probe.search), probe);
  }
  ActiveSearch& search = context.search(*job);
  const JobEnd end = end_twin_jobs(tx, *job, trials, report.end) ? JobEnd::done : report.end;
  store::add_spent_time(tx, search.facts.campaign, time_spent(trials, compiled));
  const bool is_out_of_time = job->kind != JobKind::finals && advance_search(tx, search, *job, trials, compiled);
  if (cross_check(context, member, *job, results)) {
    // The finalists may have been chosen by trials that are now void, so even a good worker's finals make no record.
    if (report.end != JobEnd::not_yet) store::hand_back_job(tx, job->lease.job);
    advance_finals(context, job->finals);
    return {Verdict::accepted};
  }
  if (job->kind == JobKind::finals) {
    if (search.settings.is_limited() && !trials.empty())
      store::note_finals_cost(tx, job->finals, time_spent(trials, {}));
    if (!search.settings.compares) make_records(context, *job, trials);
  } else if (is_out_of_time) {
    stop_search(context, search.facts.id, store::Stop::max_time);
    store::cancel_jobs(tx, job->finals, search.facts.id);
    advance_finals(context, job->finals);
    return {Verdict::accepted};
  }

  switch (end) {
    case JobEnd::not_yet: break;
    case JobEnd::done: to_advance.insert(job->finals); break;
    case JobEnd::impossible: abandon(context, *job, report.reason); break;
    case JobEnd::handed_back: store::requeue_job(tx, job->lease.job, store::RequeueReason::handed_back); break;
    case JobEnd::worker_fault:
      // Read again, since this report may have brought trials.
      handle_worker_fault(context, member, store::find_job(tx, job->lease.job).value(), report.reason);
      break;
  }
  return {Verdict::accepted};
}

void take_object(const Context& context, const message::StoreObject& upload) {
  Hash object;
  try {
    object = hash_of(decompress(upload.compressed, largest_code_object).data);
  } catch (const Error& error) {
    throw InputError{"the code object cannot be stored: {}", error.what()};
  }
  std::set<Hash> keys;
  for (const Build& build : upload.builds) {
    if (build.object != object || build.kernels.empty() || !keys.insert(build.key).second) {
      throw InputError{"a build does not match its code object"};
    }
  }
  store::put_object(context.tx, object, upload.compressed, upload.builds);
}

}  // namespace tunefarm
