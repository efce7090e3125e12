#include "worker/measure/evaluation.h"

#include <set>

#include "common/base/statistics.h"
#include "search/racing.h"

namespace tunefarm::executor {
namespace {

// A run this long has raised the clocks and loaded the code by itself.
constexpr Millis warm_up_time{20};
constexpr std::size_t most_warm_up_runs = 10;

constexpr int fewest_repeats = 2;
constexpr int most_repeats = 32;
constexpr Millis repeating_time{100};

using Verdict = std::optional<Rejection>;

Verdict with_context(std::string_view context, Verdict verdict) {
  if (verdict) verdict->log = fmt::format("{}: {}", context, verdict->log);
  return verdict;
}

class Evaluation {
 public:
  Evaluation(PreparedProblem& problem, const Evaluate& request)
      : request_{request},
        problem_{problem},
        signs_{request.tolerance.exact ? problem.signs() : nullptr},
        program_{problem.load(request.program)},
        timing_{.verification = problem.verification()} {}

  Verdict run() {
    problem_.use(problem_.plain());
    const bool is_light = request_.scrutiny == Scrutiny::light;
    if (program_.may_compile()) {
      program_.run(Poison::nan);
      if (Verdict verdict = check()) return verdict;
    }
    const Millis first_run = program_.run(Poison::nan);
    timing_.workspace_bytes = program_.workspace_bytes();
    if (Verdict verdict = is_light ? std::nullopt : check()) return verdict;
    if (request_.scrutiny == Scrutiny::normal && is_loser(first_run)) {
      timing_.samples = {first_run};
      return std::nullopt;
    }
    warm_up(first_run);
    while (needs_another_sample(timing_.samples, request_.race)) {
      timing_.samples.push_back(program_.run(Poison::high, request_.timing_mode));
    }
    if (Verdict verdict = check()) return with_context(is_light ? passed_before : later_run, verdict);
    if (Verdict verdict = is_light ? std::nullopt : scrutinise()) return verdict;
    if (signs_ != nullptr && problem_.shows_dropped_terms(request_.tolerance.exact.value_or(0))) {
      timing_.verification = Verification::exact;
    }
    return std::nullopt;
  }

  [[nodiscard]] const Timing& timing() const { return timing_; }

 private:
  static constexpr std::string_view later_run = "the first run was right, but not a later one";
  static constexpr std::string_view passed_before = "it had passed before, but not this time";

  // A first run is slowed by loading, so it must be long and far behind.
  [[nodiscard]] bool is_loser(Millis first_run) const {
    const std::optional<Millis>& best = request_.race.best;
    return first_run >= warm_up_time && best && first_run > 1.5 * *best;
  }

  void warm_up(Millis first_run) {
    std::vector<Millis> runs{first_run};
    for (Millis spent = first_run; spent < warm_up_time && runs.size() < most_warm_up_runs && !has_settled(runs);) {
      spent += runs.emplace_back(program_.run(Poison::high));
    }
  }

  // Of the last run, which was on the plain inputs.
  Verdict check() {
    const bool is_thorough = request_.scrutiny == Scrutiny::thorough;
    const auto result = problem_.check(problem_.plain(), request_.tolerance, is_thorough);
    if (const auto* rejection = std::get_if<Rejection>(&result)) return *rejection;
    const auto& passed = std::get<PreparedProblem::Passed>(result);
    timing_.error = std::max(timing_.error, passed.error);
    if (is_thorough) digests_.insert(passed.digest);
    return std::nullopt;
  }

  // After the samples, so that it cannot disturb them.
  Verdict scrutinise() {
    if (Verdict verdict = reverse_threads()) return verdict;
    if (Verdict verdict = request_.scrutiny == Scrutiny::thorough ? repeat() : std::nullopt) return verdict;
    if (Verdict verdict = signs_ != nullptr ? run_exact_pass() : std::nullopt) return verdict;
    return problem_.stronger() != nullptr ? run_stronger(*problem_.stronger()) : std::nullopt;
  }

  // Threads that run in turn need no barrier to see what those before them wrote.
  Verdict reverse_threads() {
    if (!program_.order_threads(ThreadOrder::descending)) return std::nullopt;
    program_.run(Poison::nan);
    program_.order_threads(ThreadOrder::ascending);
    return with_context(
        "with a block's threads in reverse order, as if a barrier or an output's `any_order` were missing", check());
  }

  // A race shows under some timings only, so the state of the cache changes too.
  Verdict repeat() {
    const Clock::time_point start = Clock::now();
    for (int run = 0; run < fewest_repeats || (run < most_repeats && Clock::now() - start < repeating_time); ++run) {
      // The one poison that no run has had yet comes first.
      program_.run(poisons.at(static_cast<std::size_t>(run + 2) % poisons.size()),
                   run % 2 == 0 ? TimingMode::cold : TimingMode::warm);
      if (Verdict verdict = check()) return with_context(later_run, verdict);
    }
    if (timing_.verification != Verification::none) timing_.repeatable = digests_.size() == 1;
    return std::nullopt;
  }

  Verdict check_on(InputSet& set) {
    const auto result = problem_.check(set, request_.tolerance, false);
    const auto* rejection = std::get_if<Rejection>(&result);
    return rejection == nullptr ? Verdict{} : *rejection;
  }

  // The poison and the order of threads change as well, since a flaw may need one of them and these inputs.
  Verdict run_stronger(StrongerSets& sets) {
    const bool is_narrow = problem_.admits_narrow_types(request_.tolerance);
    Millis spent_on_optional{};
    for (std::size_t at = 0; at < sets.size() && spent_on_optional <= optional_sets_time; ++at) {
      const std::shared_ptr<InputSet> set = is_narrow && sets.recipe(at).is_extreme ? nullptr : sets.get(at);
      if (!set) continue;
      problem_.use(*set);
      program_.order_threads(at % 2 == 0 ? ThreadOrder::ascending : ThreadOrder::descending);
      const Millis time = program_.run(poisons.at((at + 2) % poisons.size()));
      if (set->recipe.is_optional) spent_on_optional += time;
      if (Verdict verdict = check_on(*set)) {
        verdict->log +=
            "; it was right on the plain inputs, so if it is never given such ones, state their `range`, or in Python "
            "draw them with `uniform`";
        return with_context("on " + set->recipe.name, verdict);
      }
    }
    return std::nullopt;
  }

  Verdict run_exact_pass() {
    problem_.use(*signs_);
    program_.run(Poison::nan);
    Verdict verdict = check_on(*signs_);
    if (verdict && verdict->fault == Fault::wrong_output) {
      verdict->log += "; a solver that rounds such sums by design needs `tolerance.exact` or `exact = false`";
    }
    return with_context("in the exact pass, on inputs of +1 and -1", verdict);
  }

  const Evaluate& request_;
  PreparedProblem& problem_;
  InputSet* signs_;  // Null if the config has no exact pass.
  LoadedProgram program_;
  Timing timing_;
  std::set<std::uint64_t> digests_;
};

}  // namespace

Reply measure(PreparedProblem& problem, const Evaluate& request) {
  problem.take_running_time();
  Evaluation evaluation{problem, request};
  if (const Verdict verdict = evaluation.run()) return Rejected{*verdict};
  return Measured{evaluation.timing(), problem.take_running_time()};
}

}  // namespace tunefarm::executor
