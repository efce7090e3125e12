#include "sysdb/library/tuner.h"

#include <cmath>
#include <ctime>

#include "common/text.h"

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

std::string time_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

const Answer* answer_of(const tunefarm_candidate& candidate) { return static_cast<const Answer*>(candidate.answer); }

}  // namespace

Tuner::Tuner(Library& library, std::string_view problem, std::size_t answers, Limits limits,
             std::vector<std::string> callables)
    : library_{library}, key_{problem}, callables_{std::move(callables)}, listed_callables_{list_of(callables_)} {
  if (answers > most_candidates || callables_.size() > most_candidates || answers + callables_.size() == 0) {
    throw InputError{"a tuner needs answers or callables, and takes at most {} of each", most_candidates};
  }
  for (std::size_t at = 0; at < callables_.size(); ++at) candidates_.push_back({.callable = at});
  if (answers == 0) saved_ = library_.saved_choice(key_, listed_callables_, {});
  std::optional<std::size_t> chosen = answers > 0 ? add_answers(problem, answers, limits) : std::nullopt;
  if (!chosen) chosen = find_callable();
  contest_ = Contest{candidates_.size()};
  // A lone candidate has beaten nothing, so it is not saved.
  if (!chosen) chosen = contest_.winner();
  if (chosen) settled_ = &candidates_[*chosen];
}

std::optional<std::size_t> Tuner::add_answers(std::string_view text, std::size_t answers, Limits limits) {
  const Problem problem = library_.catalog().read_problem(text);
  key_ = problem.key;
  saved_ = library_.saved_choice(key_, listed_callables_, limits);
  // The farm should hear of the problem too.
  const Library::Reply& reply = library_.lookup(key_, limits);
  if (reply.answer == nullptr && callables_.empty()) why_none_ = reply.why_none;

  Chooser chooser{library_.catalog(), problem, limits};
  std::vector<Choice> choices = chooser.choose({}, answers);
  limits_ = {chooser.same_up_to(), limits.need_code};
  if (saved_ && chooser.outdates(*saved_)) saved_.reset();
  std::optional<Choice> restored = saved_ ? chooser.restore(*saved_) : std::nullopt;
  if (restored) {
    std::erase_if(choices, [&](const Choice& each) {
      return each.solver == restored->solver && each.config == restored->config;
    });
    choices.insert(choices.begin(), std::move(*restored));
  }
  for (Choice& choice : choices) candidates_.push_back({.answer = &library_.keep(key_, std::move(choice))});
  return restored ? std::optional{callables_.size()} : std::nullopt;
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
  // What a coarse clock cannot see.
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
  // Before anything that may throw, so that the tuner goes on even if the user DB cannot be written.
  const std::optional<std::size_t> winner = contest_.winner();
  settled_ = winner ? &candidates_[*winner] : nullptr;
  if (withdrawn) library_.forget(*withdrawn);
  settle_if_decided();
}

void Tuner::settle_if_decided() {
  const std::optional<std::size_t> winner = contest_.winner();
  if (!winner) return;
  settled_ = &candidates_[*winner];
  if (!contest_.has_rivals()) return;
  SavedChoice choice{key_, listed_callables_, "", std::nullopt, contest_.time_of(*winner), time_now(), limits_};
  const Answer* answer = answer_of(candidates_[*winner]);
  choice.winner = answer != nullptr ? answer->solver : callables_[*winner];
  if (answer != nullptr) choice.solver = {answer->known_solver().solver.content_hash, answer->config};
  // Another node's clock may be ahead.
  if (saved_) choice.chosen_at = std::max(choice.chosen_at, saved_->chosen_at);
  library_.save(*(saved_ = std::move(choice)));
}

}  // namespace tunefarm::library
