#include "coordinator/store/comparison_plan.h"

#include <cmath>
#include <set>

#include "common/protocol/messages.h"
#include "spec/solver/instance.h"
#include "sysdb/versions.h"

namespace tunefarm {
namespace {

// Sets `trouble` if a worker could not run the entrant, since that would fail the job for the others too.
void check_runnable(Entrant& entrant, const std::string& problem, const Target& target) {
  try {
    const Instance instance{entrant.solver, Problem::from_key(problem), target};
    if (instance.obstacle()) {
      entrant.trouble = "the solver does not apply: " + *instance.obstacle();
    } else if (const std::optional<Config> config = instance.parse_config(entrant.config); !config) {
      entrant.trouble = "the config is not valid";
    } else if (entrant.build && entrant.build->kernels.size() != instance.program(*config).launches.size()) {
      entrant.trouble = "its code does not have the solver's kernels";
    }
  } catch (const InputError& error) {
    entrant.trouble = error.what();
  }
}

std::shared_ptr<const Solver> current_solver(const Campaign& campaign, const std::string& id) {
  std::shared_ptr<const Solver> renamed;
  for (const auto& solver : campaign.solvers) {
    if (solver->id == id) return solver;
    if (std::ranges::count(solver->former_ids, id) > 0) renamed = solver;
  }
  return renamed;
}

bool has_solver(const Campaign& campaign, const Problem& problem, const Target& target) {
  return std::ranges::any_of(campaign.solvers, [&](const std::shared_ptr<const Solver>& solver) {
    if (solver->primitive.name != problem.primitive) return false;
    const Instance instance{solver, problem, target};
    return !instance.obstacle() && instance.workspace_bytes() <= campaign.settings.max_workspace.value_or(INT64_MAX);
  });
}

void enter_today(const Campaign& campaign, const Record& record, Pairing& pairing) {
  const auto solver = current_solver(campaign, record.solver);
  if (!solver || record.workspace_bytes > campaign.settings.max_workspace.value_or(INT64_MAX)) return;
  if (std::ranges::count(pairing.today, solver, &Entrant::solver) > 0) return;
  check_runnable(pairing.today.emplace_back(Entrant{solver, record.config}), record.problem, pairing.db->target);
}

}  // namespace

std::vector<Pairing> pair_up(const Campaign& campaign, std::span<const Record> records, const SystemDb& db) {
  std::vector<Pairing> pairings;
  std::map<std::string, std::size_t> positions;
  for (const WeightedProblem& each : campaign.problems) {
    positions.emplace(each.problem.key, pairings.size());
    pairings.push_back({&db, each.problem.key});
  }
  // Another project's solver may have the same id, so a record of the campaign's very own goes first.
  std::set<Hash> own;
  for (const auto& solver : campaign.solvers) own.insert(solver->bundle.hash());
  for (const bool is_own : {true, false}) {
    for (const Record& record : records) {
      const auto found = positions.find(record.problem);
      if (found != positions.end() && own.contains(record.solver_bundle) == is_own)
        enter_today(campaign, record, pairings[found->second]);
    }
  }
  const SolversByBundle old_solvers = by_bundle(db);
  std::map<Hash, const Build*> old_builds;
  for (const Build& build : db.builds) {
    if (db.objects.contains(build.object)) old_builds[build.key] = &build;
  }
  for (const Record& record : db.records) {
    const auto [entry, is_new] = positions.emplace(record.problem, pairings.size());
    if (is_new) pairings.push_back({.db = &db, .problem = record.problem, .dropped = true});
    Entrant& old =
        pairings[entry->second].old.emplace_back(Entrant{old_solvers.at(record.solver_bundle), record.config});
    // Another version of a library could not use the old one's kernels, so today's compiles the old config.
    const bool brings_code = old.solver->kind->is_compiled && !old.solver->kind->is_library();
    if (brings_code && record.build && old_builds.contains(*record.build)) old.build = *old_builds.at(*record.build);
    old.recorded = record.time;
    check_runnable(old, record.problem, db.target);
    if (!old.build && brings_code) old.trouble = "the DB holds no code for it";
  }
  std::erase_if(pairings, [&](const Pairing& pairing) {
    return pairing.today.empty() && pairing.old.empty() &&
           !has_solver(campaign, Problem::from_key(pairing.problem), db.target);
  });
  return pairings;
}

bool Entrant::has_changed() const {
  // The two times come from different runs, so a smaller change cannot be told from drift.
  constexpr double band = 1.1;
  return !solver->kind->is_checked && time && recorded && (*time > band * *recorded || *recorded > band * *time);
}

const Entrant* fastest_of(const std::vector<Entrant>& entrants) {
  const Entrant* fastest = nullptr;
  for (const Entrant& entrant : entrants) {
    if (entrant.time && (fastest == nullptr || entrant.time < fastest->time)) fastest = &entrant;
  }
  return fastest;
}

std::optional<Ratio> ratio_of(const Pairing& pairing) {
  const Entrant* today = fastest_of(pairing.today);
  const Entrant* old = fastest_of(pairing.old);
  if (today == nullptr || old == nullptr) return std::nullopt;
  if (old->has_changed()) return Ratio{*today->time / *old->recorded, assumed_noise};
  return paired_ratio(today->samples, old->samples, message::most_rounds);
}

Judgement judge(const Pairing& pairing, double most_slowdown) {
  if (pairing.dropped) return Judgement::dropped;
  if (pairing.today.empty()) return Judgement::missing;
  if (std::ranges::any_of(pairing.today, [](const Entrant& each) { return each.trouble.has_value(); })) {
    return Judgement::wrong;
  }
  const Entrant* today = fastest_of(pairing.today);
  if (today == nullptr) return Judgement::failed;
  if (pairing.old.empty()) return Judgement::added;
  const std::optional<Ratio> ratio = ratio_of(pairing);
  if (!ratio) return Judgement::old_unusable;
  const double limit = (1 + most_slowdown) * std::exp(2 * ratio->error);
  if (ratio->value > limit) return Judgement::slower;
  return ratio->value * limit < 1 ? Judgement::faster : Judgement::same;
}

}  // namespace tunefarm
