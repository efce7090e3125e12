#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/store/catalog.h"

namespace tunefarm {

struct Member {
  store::Worker worker;
  Clock::time_point last_heard;
  // Set these two through the roster, which counts them.
  std::vector<Target> compiles_for;             // Learnt from its claims.
  std::optional<SearchId> last_search;          // Its executors already hold that problem's reference output.
  std::set<message::Lease> strikes;             // Its bad jobs since it last passed a config.
  bool has_finished = false;                    // Whether it has finished any job.
  int faults = 0;                               // The jobs that it could not do since it last finished one.
  Clock::time_point backoff_until;              // Until then it gets no job that a healthy worker could take.
  bool measures_only = false;                   // Learnt from its claims.
  bool barred = false;                          // By a quarantine. The roster's counts then leave it out.
  std::uint64_t claim_serial = 0;               // Of its last claim.
  std::shared_ptr<const message::Job> claimed;  // The job that it got, in case the reply was lost.
};

// The workers that this coordinator has heard from lately. Durable facts about them are in the store.
class Roster {
 public:
  Member& join(const store::Caller& caller, store::Worker worker, Clock::time_point now);
  void leave(const store::Caller& caller);
  void remove_with_key(KeyId key);
  // Null for an unknown caller. Valid until the member leaves.
  Member* find_and_touch(const store::Caller& caller, Clock::time_point now);
  void forget_silent(Clock::time_point since);

  // `roll_back` restores every member that was touched since `begin`.
  void begin() { undo_.clear(); }
  void roll_back();

  void note_compiler(Member& member, const Target& target);
  void assign(Member& member, SearchId search);

  // Replaces the set of barred workers.
  void bar(const std::vector<WorkerId>& workers);
  [[nodiscard]] bool all_are_barred() const;

  // The targets that members measure, or else those that they compile for. One may be listed several times.
  [[nodiscard]] std::vector<Target> offers(bool to_compile) const;
  // Whether those may have grown since the last call.
  bool take_new_offers() { return std::exchange(has_new_offers_, false); }

  [[nodiscard]] std::size_t devices_of(TargetId target) const;
  [[nodiscard]] std::size_t compilers() const;
  [[nodiscard]] std::size_t working_on(SearchId search) const;

  // The workers that can take the same jobs: those with a device of `target`, or else those that compile.
  [[nodiscard]] std::vector<WorkerId> peers(TargetId target, bool to_compile) const;

  // Whether one of those has had no fault since its last finished job.
  [[nodiscard]] bool has_healthy_peer(TargetId target, bool to_compile) const;

  // A worker with a device of `target` that can use what `compiler` builds, or with any compiler; null if there is
  // none.
  [[nodiscard]] const store::Worker* measurer_for(TargetId target, const std::optional<std::string>& compiler) const;

 private:
  // Cached, since every claim needs them and there may be a thousand members.
  struct Tally {
    std::map<TargetId, std::size_t> devices;
    std::map<SearchId, std::size_t> workers_by_search;
    std::size_t compilers = 0;
  };
  Tally& tally() const;

  std::map<store::Caller, Member> members_;
  std::map<store::Caller, Member> undo_;
  mutable std::optional<Tally> tally_;
  bool has_new_offers_ = false;
};

}  // namespace tunefarm
