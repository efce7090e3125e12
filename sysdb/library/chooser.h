#pragma once

#include "sysdb/library/answer.h"
#include "sysdb/library/user_db.h"

namespace tunefarm::library {

// Ranks the ways to compute one problem within some limits. For one thread; its arguments must outlive it.
class Chooser {
 public:
  Chooser(const Catalog& catalog, const Problem& problem, Limits limits)
      : catalog_{catalog}, problem_{problem}, limits_{limits} {}

  // Returns the user's saved choice or the target's own best record, if either is usable. Otherwise it returns up to
  // `most` other choices, the most promising first. `saved` has the latest first.
  std::vector<Choice> choose(std::span<const SavedChoice> saved, std::size_t most);
  // Up to `most`, the most promising first, without stopping at a record.
  std::vector<Choice> rank(std::size_t most);
  // Nothing if the saved winner is a callable, or is no longer usable.
  std::optional<Choice> restore(const SavedChoice& saved);

  // Whether `choose` found a record that was measured since. The farm searches the whole space, so that wins.
  [[nodiscard]] bool outdates(const SavedChoice& saved) const { return recorded_at_ > saved.chosen_at; }
  // The largest workspace limit under which `choose` would have gone the same way.
  [[nodiscard]] std::uint64_t max_equivalent_limit() const { return max_equivalent_limit_; }
  // The smallest such limit. Below it, a saved choice that was skipped may apply.
  [[nodiscard]] std::uint64_t min_equivalent_limit() const { return min_equivalent_limit_; }
  // Why a record of the problem in `file` is no answer; nothing if it is one, or is a program's.
  std::optional<std::string> why_unusable(const NativeFile& file, const Record& record);
  // For when there was no choice.
  [[nodiscard]] std::string why_none() const;

 private:
  struct Offer {
    const KnownSolver* solver = nullptr;
    Config config;
    tunefarm_origin origin = TUNEFARM_FROM_DEFAULT;
    Millis time{};
    const NativeFile* file = nullptr;  // That of the record, if it is one.
    const Record* record = nullptr;
  };

  // Null unless the solver applies, within the workspace limit.
  BoundInstance* instance_of(const KnownSolver& known);
  std::optional<Choice> make_choice(Offer offer);
  [[nodiscard]] bool has_record(const KnownSolver& known, const std::string& config) const;
  std::optional<StoredBuild> code_for(const Offer& offer, BoundInstance& instance, const Program& program);
  [[nodiscard]] bool is_full() const { return chosen_.size() >= most_; }
  // Adds it unless it is a repeat or the list is full. False if it is unusable.
  bool take(Offer offer);

  bool may_guess(const Offer& offer);
  void take_records(const NativeFile& file);
  void take_predictions();
  std::vector<Offer> predictions(std::size_t most_of_each);
  void take_defaults(const std::deque<KnownSolver>& solvers);
  void take_first_valid(const std::deque<KnownSolver>& solvers);
  void take_guesses();

  const Catalog& catalog_;
  const Problem& problem_;
  Limits limits_;
  std::size_t most_ = 1;
  std::vector<Choice> chosen_;
  std::map<const KnownSolver*, std::optional<std::vector<Value>>> primitives_;
  std::map<const KnownSolver*, std::optional<BoundInstance>> instances_;
  std::string recorded_at_;
  std::string why_withheld_;  // The first reason for which a record or a guess was skipped.
  std::uint64_t min_equivalent_limit_ = 0;
  std::uint64_t max_equivalent_limit_ = TUNEFARM_ANY_WORKSPACE;
};

}  // namespace tunefarm::library
