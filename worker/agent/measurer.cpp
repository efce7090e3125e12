#include "worker/agent/measurer.h"

#include <set>

#include "common/base/text.h"
#include "search/finals.h"
#include "search/racing.h"
#include "worker/agent/policy.h"
#include "worker/agent/steps.h"
#include "worker/measure/impossible_time.h"
#include "worker/measure/rounds.h"

namespace tunefarm::worker {
namespace {

executor::Runnable runnable_of(const Buildable& code) {
  if (!code.build) return make_runnable(code.program, code.program.source.text, {});
  return make_runnable(code.program, *code.object, code.build->kernels);
}

// Whether it cost the executor its life.
bool is_fatal(const Outcome& outcome) {
  const auto* rejection = std::get_if<Rejection>(&outcome);
  if (rejection == nullptr) return false;
  const Fault fault = rejection->fault;
  return fault == Fault::crashed || fault == Fault::timed_out || fault == Fault::launch_failed ||
         fault == Fault::over_memory_limit;
}

void divide_by_work(Timing& timing, double work) {
  if (work == 1) return;
  for (Millis& sample : timing.samples) {
    const Millis whole = std::exchange(sample, sample / work);
    if (sample >= executor::shortest_time && sample <= executor::longest_time) continue;
    throw Impossible{
        "{:g} ms divided by a work of {:g} is outside the times that can be stored; give `work` in a unit that brings "
        "it nearer to 1",
        whole.count(), work};
  }
}

// Those of the finalists that cannot become a record.
std::vector<message::Probe> take_probes_of_losers(const message::Job& job, message::Report& report) {
  std::set<std::pair<SearchId, std::string>> kept;
  for (const message::Shard& shard : job.shards) {
    std::vector<Finalist> finalists;
    for (const message::Trial& trial : report.trials) {
      const auto* timing = std::get_if<Timing>(&trial.outcome);
      if (timing != nullptr && trial.search == shard.search) finalists.emplace_back(trial.config, *timing);
    }
    if (!finalists.empty()) kept.emplace(shard.search, choose_winner(finalists, {}, {}).config);
    for (const std::string& config : shard.incumbents) kept.emplace(shard.search, config);
  }
  const auto losers = std::ranges::stable_partition(
      report.probes, [&](const message::Probe& each) { return kept.contains({each.search, each.config}); });
  std::vector<message::Probe> taken{losers.begin(), losers.end()};
  report.probes.erase(losers.begin(), losers.end());
  return taken;
}

}  // namespace

void BusyTime::add(Clock::time_point start, Clock::time_point end) {
  if (!first_) first_ = start;
  span_ = end - *first_;
  busy_ += end - start;
}

std::string BusyTime::describe() const {
  return fmt::format("busy {:.1f}% of {:.1f} s", span_ > Millis{} ? 100 * (busy_ / span_) : 0.0, span_.count() / 1000);
}

Measurer::Measurer(BackendChoice backend, DeviceSlot slot, BusyTime& busy, TimeSheet& sheet, Outbox& outbox)
    : backend_{std::move(backend)}, slot_{std::move(slot)}, busy_{busy}, sheet_{sheet}, outbox_{outbox} {}

void Measurer::run(BuiltJob built) {
  first_good_time_.reset();
  const message::Job& job = built.held->job;
  const Clock::time_point start = Clock::now();
  if (job.kind == message::JobKind::finals) {
    finals(built);
  } else {
    benchmark(built);
  }
  std::vector<message::Probe>& probes = built.closing.probes;
  // Probes can cost more than the finals. A config without them is merely not offered for untuned shapes.
  std::vector<message::Probe> spare =
      job.allowance ? take_probes_of_losers(job, built.closing) : std::vector<message::Probe>{};
  probe(built, probes);
  if (!spare.empty() && (Clock::now() - start) * (1 + spare.size()) < *job.allowance) {
    probe(built, spare);
    probes.insert(probes.end(), spare.begin(), spare.end());
  }
  outbox_.post(std::move(built.closing));
}

void Measurer::benchmark(BuiltJob& built) {
  const message::Job& job = built.held->job;
  pacer_.start(job.shards.front(), job.racing);
  for (Candidate& candidate : built.candidates) {
    Outcome outcome = pacer_.time(candidate.config, [&](const Race& race, executor::Scrutiny scrutiny) {
      return measure(built, candidate, race, scrutiny);
    });
    message::Trial trial = make_trial(job, candidate, std::move(outcome), slot_.device.uid);
    // The last goes with `done`, which saves the coordinator a commit.
    if (&candidate == &built.candidates.back()) {
      built.closing.trials.push_back(std::move(trial));
    } else {
      outbox_.post(message::Report{.lease = job.lease, .trials = {std::move(trial)}});
    }
  }
}

void Measurer::finals(BuiltJob& built) {
  const message::Job& job = built.held->job;
  std::vector<Entrant> entrants;
  for (Candidate& candidate : built.candidates) {
    entrants.push_back({candidate.shard, candidate.config, [&](const Race& race, executor::Scrutiny scrutiny) {
                          return measure(built, candidate, race, scrutiny);
                        }});
  }
  std::vector<Outcome> outcomes = hold_finals(job.shards, entrants, job.allowance);
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    built.closing.trials.push_back(make_trial(job, built.candidates[i], std::move(outcomes[i]), slot_.device.uid));
  }
}

void Measurer::probe(BuiltJob& built, std::vector<message::Probe>& probes) {
  std::vector<message::Trial>& trials = built.closing.trials;
  const auto is_of = [](SearchId search, const std::string& config) {
    return [search, &config](const auto& each) { return each.search == search && each.config == config; };
  };
  for (const message::Trial& trial : trials) {
    if (std::holds_alternative<Rejection>(trial.outcome)) std::erase_if(probes, is_of(trial.search, trial.config));
  }
  for (const BuiltJob& shape : built.awkward) {
    for (const Candidate& candidate : shape.candidates) {
      const auto is_its = is_of(built.held->job.shards[candidate.shard].search, candidate.config);
      const auto found = std::ranges::find_if(probes, is_its);
      if (found == probes.end() || found->failure) continue;
      const auto start = Clock::now();
      found->failure = try_on_shape(shape, candidate);
      if (found->failure) found->failure->log = shorten(shape.problem.key + ": " + found->failure->log, longest_log);
      busy_.add(start, Clock::now());
      if (const auto trial = std::ranges::find_if(trials, is_its); trial != trials.end())
        trial->spent += candidate.code.spent + (Clock::now() - start);
    }
  }
}

std::optional<Rejection> Measurer::try_on_shape(const BuiltJob& shape, const Candidate& candidate) {
  if (candidate.code.rejection) return candidate.code.rejection;
  const Setup& setup = shape.setups[candidate.setup];
  try {
    if (setup.reference && setup.reference->rejection)
      throw Impossible{"the reference was rejected with {}", explain(*setup.reference->rejection)};
    ensure_prepared(shape, setup);
    const Outcome outcome = run_config(shape, candidate, {1}, executor::Scrutiny::normal);
    const auto* rejection = std::get_if<Rejection>(&outcome);
    return rejection != nullptr ? std::optional{*rejection} : std::nullopt;
  } catch (const Impossible& error) {
    // Nothing can check the config there, which is not its fault, and yet no pass.
    return Rejection{Fault::cannot_launch, error.what()};
  }
}

// The race's best and the result are times for one unit of work.
Outcome Measurer::measure(const BuiltJob& built, Candidate& candidate, Race race, executor::Scrutiny scrutiny) {
  const Program& program = candidate.code.program;
  const auto start = Clock::now();
  ensure_prepared(built, built.setups[candidate.setup]);
  if (race.best) *race.best *= program.work;
  Outcome outcome = run_config(built, candidate, race, scrutiny);
  if (runner_->kind.runs_alone) runner_.reset();
  const auto end = Clock::now();
  busy_.add(start, end);
  candidate.code.spent += end - start;
  if (auto* timing = std::get_if<Timing>(&outcome)) divide_by_work(*timing, program.work);
  return outcome;
}

Outcome Measurer::run_config(const BuiltJob& built, const Candidate& candidate, const Race& race,
                             executor::Scrutiny scrutiny) {
  const message::Job& job = built.held->job;
  const Setup& setup = built.setups[candidate.setup];
  const executor::Evaluate request{runnable_of(candidate.code), setup.tolerance, job.timing_mode, race, scrutiny};
  const Millis patience = run_deadline(*setup.solver->kind, job.run_timeout, reference_time_, first_good_time_);
  for (;;) {
    const bool alone = !std::exchange(has_run_config_, true);
    Outcome outcome = reject_impossible_time(evaluate(runner_->process, request, patience, built.held->abandoned),
                                             output_bytes(*setup.tensors));
    sheet_.add_running(runner_->process.take_running_time());
    if (const auto* timing = std::get_if<Timing>(&outcome); timing != nullptr && !first_good_time_) {
      first_good_time_ = time_of(timing->samples);
    }
    if (!is_fatal(outcome)) return outcome;
    // If the device is lost, this throws, and no config is blamed.
    ensure_prepared(built, setup);
    // Otherwise an earlier config may have done the damage.
    if (alone) return outcome;
  }
}

executor::Agreement Measurer::agreement_for(const BuiltJob& built, const Setup& setup) {
  const std::string subject = built.problem.key + setup.solver->content_hash.hex;
  if (std::exchange(voted_on_, subject) != subject) failed_voters_.clear();
  executor::Agreement agreement{
      .tolerance = setup.tolerance,
      .patience = run_deadline(*setup.solver->kind, built.held->job.run_timeout, Millis{}, std::nullopt)};
  for (const auto& [config, code] : setup.voters) {
    executor::Agreement::Voter& voter =
        agreement.voters.emplace_back(config, runnable_of(code), failed_voters_[config]);
    if (code.rejection) voter.failure = explain(*code.rejection);
  }
  return agreement;
}

void Measurer::remember_failed_voters(const executor::Agreement& agreement) {
  for (const executor::Agreement::Voter& voter : agreement.voters) failed_voters_[voter.config] = voter.failure;
}

void Measurer::ensure_prepared(const BuiltJob& built, const Setup& setup) {
  const HeldJob& held = *built.held;
  const SolverKind& kind = *setup.solver->kind;
  if (!runner_ || &runner_->kind != &kind) runner_.emplace(backend_, kind, slot_.position);
  const bool used_before = runner_->process.running();
  if (used_before && prepared_ == setup.identity) return;
  executor::Prepare request{.device = runner_->device, .tensors = *setup.tensors, .seed = held.job.seed};
  request.checks = setup.checks;
  request.python = python_plan(*setup.solver, built.problem, held.job, runner_->only_its_device);
  if (!setup.voters.empty()) request.agreement = agreement_for(built, setup);
  if (setup.reference) request.reference = runnable_of(*setup.reference);
  const bool ran_before = std::exchange(prepared_, {}) == setup.identity;
  const auto attempt = [&] {
    return prepare(runner_->process, request, prepare_deadline(held.job.run_timeout), held.abandoned);
  };
  auto result = attempt();
  if (request.agreement) remember_failed_voters(*request.agreement);
  // An earlier config may have damaged the executor, and whole searches would fail for it: ask a new one too.
  if (used_before && std::holds_alternative<Rejection>(result)) result = attempt();
  if (!used_before) has_run_config_ = false;
  if (const auto* rejection = std::get_if<Rejection>(&result)) {
    if (ran_before) throw Error{"a reference that ran here before fails with {}", explain(*rejection)};
    if (setup.reference) throw Impossible{"the reference was rejected with {}", explain(*rejection)};
    if (request.agreement && rejection->fault == Fault::raised) throw Impossible{"{}", rejection->log};
    if (request.python)
      throw Impossible{"the Python of {} could not be loaded, or its inputs or reference failed, with {}",
                       setup.solver->id, explain(*rejection)};
    throw Error{"preparing the tensors failed with {}", explain(*rejection)};
  }
  prepared_ = setup.identity;
  reference_time_ = std::get<executor::Prepared>(result).reference_time;
}

}  // namespace tunefarm::worker
