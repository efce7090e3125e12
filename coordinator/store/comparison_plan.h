#pragma once

#include <span>

#include "common/base/statistics.h"
#include "common/domain/ids.h"
#include "spec/campaign/campaign.h"
#include "sysdb/contents.h"

// Comparing today's records with an old system DB: which are timed together, and what the times mean.
namespace tunefarm {

// One record of either side.
struct Entrant {
  std::shared_ptr<const Solver> solver;
  std::string config;
  std::optional<Build> build;  // The old DB's. Today's records are compiled anew, and a command has none.
  std::optional<SearchId> search;
  std::optional<Millis> time;
  std::vector<Millis> samples;
  std::optional<std::string> trouble;  // Why it could not run, or was rejected.
  std::optional<Millis> recorded;      // The old DB's time.

  // Whether an old command's time has moved far from the DB's. It runs with today's packages, so it may be other code.
  [[nodiscard]] bool has_changed() const;
};

// One problem on one target. Those of its entrants that have no trouble run in one finals job.
struct Pairing {
  const SystemDb* db = nullptr;
  std::string problem;
  bool dropped = false;  // The campaign does not list it.
  std::vector<Entrant> today;
  std::vector<Entrant> old;
  std::optional<std::string> failure;  // Why the job could not be done.
};

// The campaign's problems in its order, then those that only `db` has. `records` are today's on the DB's target; those
// of solvers that the campaign lacks, or that are over its workspace limit, are passed over.
std::vector<Pairing> pair_up(const Campaign& campaign, std::span<const Record> records, const SystemDb& db);

// Null if none has a time.
const Entrant* fastest_of(const std::vector<Entrant>& entrants);

// Today's best time over the old best, if both sides have one. Where the old one has changed, its recorded time counts.
std::optional<Ratio> ratio_of(const Pairing& pairing);

// Those that are not failures come first.
enum class Judgement { same, faster, added, old_unusable, slower, wrong, missing, dropped, failed };
constexpr auto enum_names(Judgement /*tag*/) {
  return names("same", "faster", "new", "old_unusable", "slower", "wrong", "missing", "dropped", "failed");
}

constexpr bool is_failure(Judgement judgement) { return judgement >= Judgement::slower; }

// `most_slowdown` is 0.05 for 5%. A ratio must pass that limit by two standard errors.
Judgement judge(const Pairing& pairing, double most_slowdown);

}  // namespace tunefarm
