#include "sysdb/library/tuner.h"

#include <fmt/chrono.h>

#include <cmath>
#include <ctime>

#include "common/base/text.h"

namespace tunefarm::library {
namespace {

constexpr std::size_t most_candidates = 64;

std::string list_of(std::vector<std::string> names) {
  std::ranges::sort(names);
  const auto is_faulty = [](const std::string& name) { return name.empty() || name.find('\n') != std::string::npos; };
  if (std::ranges::any_of(names, is_faulty) || std::ranges::adjacent_find(names) != names.end()) {
    throw InputError{"each callable needs a name of its own, on one line"};
  }
  return join(names, "\n");
}

std::string time_now() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

const Answer* answer_of(const tunefarm_candidate& candidate) {
  return candidate.answer != nullptr ? internal_answer(*candidate.answer) : nullptr;
}

}  // namespace

Tuner::Tuner(Library& library, std::string_view problem, std::size_t answers, Limits limits,
             std::vector<std::string> callables)
    : library_{library},
      problem_{.key = std::string{problem}},
      answers_{answers},
      asked_limits_{limits},
      callables_{std::move(callables)},
      listed_callables_{list_of(callables_)} {
  if (answers > most_candidates || callables_.size() > most_candidates || answers + callables_.size() == 0) {
    throw InputError{"a tuner needs answers or callables, and takes at most {} of each", most_candidates};
  }
  // Room for a saved choice and a record too.
  candidates_.resize(callables_.size() + answers + 2);
  for (std::size_t at = 0; at < callables_.size(); ++at) enter({.callable = at});
  if (answers > 0) problem_ = library_.catalog().read_problem(problem);
  saved_ = library_.saved_choice(problem_.key, listed_callables_, answers > 0 ? limits : Limits{});
  std::optional<std::size_t> chosen = answers > 0 ? add_answers() : std::nullopt;
  if (!chosen) chosen = find_callable();
  // A lone candidate has beaten nothing, so it is not saved.
  if (!chosen) chosen = contest_.winner();
  if (chosen) settled_ = &candidates_[*chosen];
}

void Tuner::enter(const tunefarm_candidate& candidate) {
  candidates_.at(contest_.size()) = candidate;
  contest_.enter();
}

std::optional<std::size_t> Tuner::add_answers() {
  Chooser chooser{library_.catalog(), problem_, asked_limits_};
  std::vector<Choice> choices = chooser.choose({}, answers_);
  limits_ = {chooser.max_equivalent_limit(), asked_limits_.need_code};
  if (saved_ && chooser.outdates(*saved_)) saved_.reset();
  std::optional<Choice> restored = saved_ ? chooser.restore(*saved_) : std::nullopt;
  if (restored) {
    std::erase_if(choices, [&](const Choice& each) {
      return each.solver == restored->solver && each.config == restored->config;
    });
    choices.insert(choices.begin(), std::move(*restored));
  }
  for (Choice& choice : choices) enter({.answer = &library_.keep(problem_.key, std::move(choice))});
  if (contest_.size() == 0) why_none_ = chooser.why_none();
  // Counts as a lookup, so that the problem reaches the miss log.
  library_.count(problem_.key, answer_of(candidates_[callables_.size()]));
  return restored ? std::optional{callables_.size()} : std::nullopt;
}

void Tuner::fall_back() {
  const auto is_record = [](const tunefarm_candidate& each) {
    return each.answer != nullptr && each.answer->origin == TUNEFARM_FROM_SYSTEM_DB;
  };
  if (has_fallen_back_ || std::ranges::none_of(candidates_, is_record)) return;
  has_fallen_back_ = true;
  const std::size_t tried = contest_.size();
  Chooser chooser{library_.catalog(), problem_, asked_limits_};
  for (Choice& choice : chooser.rank(answers_ + tried - callables_.size())) {
    const auto is_same = [&](const tunefarm_candidate& each) {
      return each.answer != nullptr && each.answer->solver == choice.solver->solver.id &&
             each.answer->config == serialize(choice.config);
    };
    if (contest_.size() == tried + answers_ || std::ranges::any_of(candidates_, is_same)) continue;
    enter({.answer = &library_.keep(problem_.key, std::move(choice))});
  }
}

std::optional<std::size_t> Tuner::find_callable() const {
  if (!saved_ || saved_->solver) return std::nullopt;
  const auto found = std::ranges::find(callables_, saved_->winner);
  return found != callables_.end() ? std::optional<std::size_t>{found - callables_.begin()} : std::nullopt;
}

Tuner::Turn Tuner::next() {
  if (const tunefarm_candidate* choice = settled_) return {choice};
  const std::scoped_lock lock{mutex_};
  const std::optional<std::size_t> turn = settled_ != nullptr ? std::nullopt : contest_.next_turn();
  return turn ? Turn{&candidates_[*turn], true} : Turn{settled_};
}

std::size_t Tuner::position_of(const tunefarm_candidate* candidate) const {
  const auto found = std::ranges::find(candidates_, candidate, [](const tunefarm_candidate& each) { return &each; });
  if (found == candidates_.end()) throw InputError{"the candidate is not this tuner's"};
  return static_cast<std::size_t>(found - candidates_.begin());
}

void Tuner::report(const tunefarm_candidate* candidate, Millis time) {
  // A coarse clock may report 0, and the statistics need times above that.
  constexpr Millis shortest{1e-6};
  const std::size_t position = position_of(candidate);
  if (!std::isfinite(time.count()) || time < Millis{}) throw InputError{"{} ms is not a time", time.count()};
  // The thread that settles holds the mutex while it saves.
  if (settled_ != nullptr) return;
  const std::scoped_lock lock{mutex_};
  if (settled_ != nullptr) return;
  const Answer* answer = answer_of(*candidate);
  contest_.add(position, std::max(time, shortest) / (answer != nullptr ? answer->work() : 1));
  settle_if_decided();
}

void Tuner::reject(const tunefarm_candidate* candidate) {
  const std::size_t position = position_of(candidate);
  const std::scoped_lock lock{mutex_};
  contest_.reject(position);
  if (settled_ != nullptr && settled_ != candidate) return;
  const std::optional<SavedChoice> withdrawn = settled_ != nullptr ? std::exchange(saved_, std::nullopt) : std::nullopt;
  settled_ = nullptr;
  if (contest_.all_rejected()) fall_back();
  // Before the user DB is touched, so that the tuner goes on even if that cannot be written.
  if (const std::optional<std::size_t> winner = contest_.winner()) settled_ = &candidates_[*winner];
  if (withdrawn) library_.forget(*withdrawn);
  settle_if_decided();
}

void Tuner::settle_if_decided() {
  const std::optional<std::size_t> winner = contest_.winner();
  if (!winner) return;
  settled_ = &candidates_[*winner];
  // A winner that only outlasted rejections is not saved: it would hide the record for good, which may have failed just
  // once.
  if (!contest_.has_rivals() || has_fallen_back_) return;
  SavedChoice choice{problem_.key, listed_callables_, "", std::nullopt, contest_.time_of(*winner), time_now(), limits_};
  const Answer* answer = answer_of(candidates_[*winner]);
  choice.winner = answer != nullptr ? answer->solver : callables_[*winner];
  if (answer != nullptr) choice.solver = {answer->known_solver().solver.content_hash, answer->config};
  // Another node's clock may be ahead.
  if (saved_) choice.chosen_at = std::max(choice.chosen_at, saved_->chosen_at);
  library_.save(*(saved_ = std::move(choice)));
}

}  // namespace tunefarm::library
