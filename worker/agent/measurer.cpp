#include "worker/agent/measurer.h"

#include "common/statistics.h"
#include "worker/agent/command.h"
#include "worker/agent/policy.h"
#include "worker/agent/steps.h"

namespace tunefarm::worker {
namespace {

executor::Runnable runnable_of(const Buildable& code) {
  return make_runnable(code.program, *code.object, code.build->kernels);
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

}  // namespace

void BusyTime::add(Clock::time_point start, Clock::time_point end) {
  if (!first_) first_ = start;
  span_ = end - *first_;
  busy_ += end - start;
}

std::string BusyTime::describe() const {
  return fmt::format("busy {:.1f}% of {:.1f} s", span_ > Millis{} ? 100 * (busy_ / span_) : 0.0, span_.count() / 1000);
}

Measurer::Measurer(Command executor, Station station, BusyTime& busy, Outbox& outbox)
    : executor_{std::move(executor)}, station_{std::move(station)}, busy_{busy}, outbox_{outbox} {}

void Measurer::run(BuiltJob built) {
  first_good_time_.reset();
  if (built.held->job.kind == message::JobKind::finals) {
    finals(built);
  } else {
    benchmark(built);
  }
  outbox_.post(std::move(built.closing));
}

void Measurer::benchmark(BuiltJob& built) {
  const message::Job& job = built.held->job;
  std::vector<std::optional<Millis>> bests;
  for (const message::Shard& shard : job.shards) bests.push_back(shard.best);
  for (Candidate& candidate : built.candidates) {
    std::optional<Millis>& best = bests[candidate.shard];
    Outcome outcome = measure(built, candidate, search_samples, best);
    if (const auto* timing = std::get_if<Timing>(&outcome)) {
      best = std::min(best.value_or(Millis::max()), median(timing->samples));
    }
    message::Trial trial = make_trial(job, candidate, std::move(outcome), station_.device.uid);
    // The last goes with `done`, which saves the coordinator a commit.
    if (&candidate == &built.candidates.back()) {
      built.closing.trials.push_back(std::move(trial));
    } else {
      outbox_.post(message::Report{.lease = job.lease, .trials = {std::move(trial)}});
    }
  }
}

void Measurer::finals(BuiltJob& built) {
  std::vector<Standing> standings;
  for (const Candidate& candidate : built.candidates) standings.push_back({candidate.shard});
  for (int round = 0; round < finals_rounds; ++round) {
    const std::vector<bool> running = contenders(standings, round);
    for (const std::size_t i : finals_order(standings.size(), round)) {
      if (!running[i]) continue;
      const Outcome outcome = measure(built, built.candidates[i], finals_samples, std::nullopt);
      standings[i].outcome = add_round(std::move(standings[i].outcome), outcome);
    }
  }
  for (std::size_t i = 0; i < standings.size(); ++i) {
    built.closing.trials.push_back(
        make_trial(built.held->job, built.candidates[i], std::move(standings[i].outcome), station_.device.uid));
  }
}

// `best` and the result are times for one unit of work.
Outcome Measurer::measure(const BuiltJob& built, Candidate& candidate, int samples, std::optional<Millis> best) {
  const Program& program = candidate.code.program;
  const auto start = Clock::now();
  if (program.command) {
    executor_.kill();  // The program gets all of the device's memory.
  } else {
    ensure_prepared(*built.held, built.setups[candidate.setup]);
  }
  const auto prepared = Clock::now();
  if (best) *best *= program.work;
  Outcome outcome = program.command ? run_command(*program.command, *built.held, station_.position)
                                    : run_kernels(built, candidate, samples, best);
  const auto end = Clock::now();
  busy_.add(start, end);
  candidate.code.spent += end - prepared;
  if (auto* timing = std::get_if<Timing>(&outcome)) divide_by_work(*timing, program.work);
  return outcome;
}

Outcome Measurer::run_kernels(const BuiltJob& built, const Candidate& candidate, int samples,
                              std::optional<Millis> best) {
  const message::Job& job = built.held->job;
  const executor::Evaluate request{
      runnable_of(candidate.code), built.setups[candidate.setup].tolerance, job.timing_mode, {samples, best}};
  const Millis patience = run_deadline(job.run_timeout, reference_time_, first_good_time_);
  Outcome outcome = evaluate(executor_, request, patience, built.held->abandoned);
  if (const auto* timing = std::get_if<Timing>(&outcome); timing != nullptr && !first_good_time_) {
    first_good_time_ = median(timing->samples);
  }
  return outcome;
}

void Measurer::ensure_prepared(const HeldJob& held, const Setup& setup) {
  const bool used_before = executor_.running();
  if (used_before && prepared_ == setup.identity) return;
  executor::Prepare request{.device = station_.position, .tensors = *setup.tensors, .seed = held.job.seed};
  request.checks = setup.checks;
  if (setup.reference) request.reference = runnable_of(*setup.reference);
  const auto attempt = [&] {
    return prepare(executor_, request, prepare_deadline(held.job.run_timeout), held.abandoned);
  };
  auto result = attempt();
  // An earlier config may have damaged the executor, and whole searches would fail for it: ask a new one too.
  if (used_before && std::holds_alternative<Rejection>(result)) result = attempt();
  if (const auto* rejection = std::get_if<Rejection>(&result)) {
    if (setup.reference) throw Impossible{"the reference was rejected with {}", explain(*rejection)};
    if (rejection->fault == Fault::wrong_output) throw Impossible{"an expected output is unfit: {}", rejection->log};
    throw Error{"preparing the tensors failed with {}", explain(*rejection)};
  }
  prepared_ = setup.identity;
  reference_time_ = std::get<executor::Prepared>(result).reference_time;
}

}  // namespace tunefarm::worker
