#include "coordinator/scheduling/validation.h"

#include <numeric>
#include <set>

#include "coordinator/scheduling/miopen.h"

namespace tunefarm {
namespace {

using message::JobEnd;
using message::JobKind;
using Flaw = std::optional<std::string_view>;

// Generous, yet small enough that sums of such times stay finite.
bool is_plausible(Millis time) { return time >= Millis{0} && time <= std::chrono::days{365}; }

// Every finalist runs in the first round, so any two have one in common.
bool has_whole_rounds(const Timing& timing) {
  const std::vector<int>& rounds = timing.rounds;
  return rounds.empty() ||
         (std::ssize(rounds) <= message::most_rounds && rounds[0] > 0 && std::ranges::min(rounds) >= 0 &&
          std::accumulate(rounds.begin(), rounds.end(), std::int64_t{0}) == std::ssize(timing.samples));
}

Flaw flaw_of(const Timing& timing) {
  if (timing.samples.empty() || timing.samples.size() > most_samples) return "it has no samples, or too many";
  if (!std::ranges::all_of(timing.samples, is_measurement)) return "a time is not finite and positive";
  if (!has_whole_rounds(timing)) return "its rounds do not match its samples";
  if (!(timing.error >= 0 && timing.error <= 1)) return "its error is beyond the tolerance";
  return std::nullopt;
}

Flaw flaw_of(const message::Trial& trial, const ReportContext& expected) {
  const auto* timing = std::get_if<Timing>(&trial.outcome);
  if ((timing != nullptr || !trial.device.empty()) && std::ranges::count(expected.devices, trial.device) == 0) {
    return "its device is not one that the worker has of the job's target";
  }
  if (timing == nullptr) {
    // Bytes that are not UTF-8 grow threefold on the way.
    return std::get<Rejection>(trial.outcome).log.size() > 3 * longest_log ? Flaw{"its log is too long"} : std::nullopt;
  }
  if (timing->workspace_bytes.value_or(0) < 0) return "its workspace is negative";
  return expected.job.kind == JobKind::compile ? "a compile job measures nothing" : flaw_of(*timing);
}

Flaw flaw_of(const message::Compiled& compiled, const ReportContext& expected) {
  const store::Job& job = expected.job;
  if (job.kind == JobKind::compile || (job.kind == JobKind::benchmark && !job.deferred && compiled.uses_scratch)) {
    return std::nullopt;
  }
  return "it had to be measured, not only compiled";
}

bool belongs_to(const store::Job& job, const message::Compiled& compiled) {
  return std::ranges::count(job.candidates, store::Candidate{compiled.search, compiled.config}) > 0;
}

// A later attempt's anchor may be a config that an earlier attempt has tried.
bool belongs_to(const store::Job& job, const message::Trial& trial) {
  const store::Candidate candidate{trial.search, trial.config};
  if (!trial.anchor) return std::ranges::count(job.candidates, candidate) > 0;
  return job.kind == JobKind::benchmark && trial.search == job.candidates.front().search &&
         std::ranges::count(job.wanted, candidate) == 0;
}

template <class Result>
std::optional<std::string> first_flaw(const std::vector<Result>& results, const ReportContext& expected,
                                      std::set<store::Candidate>& reported) {
  for (const Result& result : results) {
    const store::Candidate candidate{result.search, result.config};
    const Flaw flaw = [&]() -> Flaw {
      if (!belongs_to(expected.job, result)) return "it is not in the job";
      if (!expected.is_valid(candidate)) return "it is not a valid perf config for the problem";
      if (!reported.insert(candidate).second) return "it is reported twice";
      if (!is_plausible(result.spent)) return "the time spent on it is impossible";
      return flaw_of(result, expected);
    }();
    if (flaw) return fmt::format("config '{}': {}", shorten(result.config, 200), *flaw);
  }
  return std::nullopt;
}

bool is_from_one_device(const std::vector<message::Trial>& trials) {
  std::set<std::string> devices;
  for (const message::Trial& trial : trials) {
    if (std::holds_alternative<Timing>(trial.outcome)) devices.insert(trial.device);
  }
  return devices.size() <= 1;
}

std::optional<std::string> flaw_in_survey_report(const message::Report& report) {
  if (!report.trials.empty() || !report.compiled.empty() || report.survey.has_value() != (report.end == JobEnd::done)) {
    return "a survey is reported when it is done, and with nothing else";
  }
  if (!report.survey) return std::nullopt;
  if (!is_plausible(report.survey->spent)) return "the time spent on the survey is impossible";
  return flaw_in_answer(report.survey->answer);
}

}  // namespace

bool is_measurement(Millis time) { return is_plausible(time) && time >= Millis{1e-9}; }

std::optional<std::string> find_flaw(const message::Report& report, const ReportContext& expected) {
  const store::Job& job = expected.job;
  const bool done = report.end == JobEnd::done;
  if (job.kind == JobKind::survey) return flaw_in_survey_report(report);
  if (report.survey) return "the job is no survey";
  std::set<store::Candidate> reported;
  if (auto flaw = first_flaw(report.trials, expected, reported)) return flaw;
  if (auto flaw = first_flaw(report.compiled, expected, reported)) return flaw;
  if (std::ranges::count(report.trials, true, &message::Trial::anchor) > 1) return "a job has one anchor";
  for (const message::Compiled& compiled : report.compiled) {
    if (!done || std::ranges::count(job.untried, store::Candidate{compiled.search, compiled.config}) == 0) {
      return "only a job's last report may leave configs compiled, and only those with no trial";
    }
  }
  for (const message::Probe& probe : report.probes) {
    if (!done || std::ranges::count(job.candidates, store::Candidate{probe.search, probe.config}) == 0)
      return "only a job's last report may have probes, and only of its own configs";
    if (probe.fixed_fields.size() > longest_log || probe.fixed_fields.find('\0') != std::string::npos)
      return "a probe's fields are no problem's";
  }
  if (job.kind == JobKind::finals && !report.trials.empty() && !(done && is_from_one_device(report.trials))) {
    return "finals must be reported whole, and from one device";
  }
  for (const store::Candidate& candidate : job.wanted) {
    if (done && !reported.contains(candidate)) return fmt::format("config '{}' has no result", candidate.config);
  }
  return std::nullopt;
}

}  // namespace tunefarm
