#pragma once

#include "sysdb/library/contest.h"
#include "sysdb/library/library.h"

namespace tunefarm::library {

// Runs a Contest for one problem, and saves its outcome. See tunefarm_tuner. Safe to call from any thread.
class Tuner {
 public:
  struct Turn {
    const tunefarm_candidate* candidate = nullptr;  // Null if there is none left.
    bool timed = false;
  };

  Tuner(Library& library, std::string_view problem, std::size_t answers, Limits limits,
        std::vector<std::string> callables);

  Turn next();
  void report(const tunefarm_candidate* candidate, Millis time);
  void reject(const tunefarm_candidate* candidate);

  [[nodiscard]] const std::string& why_none() const { return why_none_; }

 private:
  // Each gives the position of the saved choice, if it is of that kind and still good.
  std::optional<std::size_t> add_answers();
  [[nodiscard]] std::optional<std::size_t> find_callable() const;

  void enter(const tunefarm_candidate& candidate);
  // A record is normally the only answer. Once all candidates are rejected, this enters the next best answers.
  void fall_back();

  [[nodiscard]] std::size_t position_of(const tunefarm_candidate* candidate) const;
  // Call with the mutex held, so that saves land in the order of the decisions.
  void settle_if_decided();

  Library& library_;
  Problem problem_;  // Only its key, where no answers compete.
  std::size_t answers_;
  Limits asked_limits_;
  std::vector<std::string> callables_;
  std::string listed_callables_;
  Limits limits_;  // See SavedChoice.
  std::optional<SavedChoice> saved_;
  // The callables come first. It has its full size from the start, so that it is searched without the lock.
  std::vector<tunefarm_candidate> candidates_;
  std::string why_none_ = "every candidate was rejected";

  std::atomic<const tunefarm_candidate*> settled_ = nullptr;
  std::mutex mutex_;  // For the rest, `saved_` and changing `settled_`.
  Contest contest_{0};
  bool has_fallen_back_ = false;
};

}  // namespace tunefarm::library
