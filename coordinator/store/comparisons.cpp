#include "coordinator/store/comparisons.h"

#include "coordinator/store/builds.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/trials.h"
#include "spec/solver/manifest.h"

namespace tunefarm::store {
namespace {

constexpr auto listed_problems_sql = R"(
  SELECT p.key, listed.weight FROM campaign_problem listed JOIN problem p ON p.id = listed.problem_id
  WHERE listed.campaign_id = $1 ORDER BY listed.position)";

constexpr auto bind_planned_sql = R"(
  WITH bound AS (UPDATE campaign SET waiting_for = '{}' WHERE id = $1)
  INSERT INTO campaign_target (campaign_id, target_id, planned_problems) SELECT $1, unnest($2::bigint[]), $3)";

constexpr auto add_pairing_sql = R"(
  INSERT INTO finals (campaign_id, problem_id, target_id, state, over_workspace, runs_commands)
  SELECT $1, id, $3, 'pending', '{}', $4 FROM problem WHERE key = $2 RETURNING id)";

constexpr auto add_entrant_sql = R"(
  INSERT INTO search (finals_id, solver_version_id, state, default_config, planned, baseline, pinned_build)
  VALUES ($1, $2, 'done', $3, 0, $4, $5) RETURNING id)";

constexpr auto untimed_sql = R"(
  SELECT id, default_config FROM search WHERE finals_id = $1 AND NOT EXISTS (
    SELECT FROM search s WHERE s.finals_id = $1
      AND (s.state = 'failed' OR EXISTS (SELECT FROM search_trial WHERE for_search_id = s.id)))
  ORDER BY id)";

constexpr auto entrant_result_sql = R"(
  SELECT t.time_ms, nullif(t.status, 'ok') || ' in trial ' || t.id, s.reason, coalesce(t.samples_ms, '{}')
  FROM search s LEFT JOIN search_trial t ON t.for_search_id = s.id WHERE s.id = $1 ORDER BY t.id DESC LIMIT 1)";

// Its key must not be the one that compiling gives, or a worker could take either side's code for the other's.
Hash put_old_build(sql::Transaction& tx, Build build, const SystemDb& db) {
  Hasher hasher;
  hasher.add("baseline").add(build.object.hex);
  for (const CompiledKernel& kernel : build.kernels) hasher.add(kernel.symbol);
  build.key = hasher.finish();
  put_object(tx, build.object, db.objects.at(build.object), {build});
  return build.key;
}

void add_pairing(sql::Transaction& tx, CampaignId campaign, TargetId target, Pairing& pairing,
                 std::map<const Solver*, SolverVersionId>& versions) {
  const auto runs = [](const Entrant& each) { return !each.trouble; };
  if (std::ranges::none_of(pairing.today, runs)) return;
  const auto is_command = [&](const Entrant& each) { return runs(each) && each.solver->needs_trust(); };
  const bool has_command =
      std::ranges::any_of(pairing.today, is_command) || std::ranges::any_of(pairing.old, is_command);
  const auto finals = tx.one<FinalsId>(add_pairing_sql, campaign, pairing.problem, target, has_command);
  // Today's come first: where both sides define the primitive alike, the first one's reference serves all.
  for (const bool is_old : {false, true}) {
    for (Entrant& entrant : is_old ? pairing.old : pairing.today) {
      if (!runs(entrant)) continue;
      const auto [version, is_new] = versions.try_emplace(entrant.solver.get());
      if (is_new) version->second = put_solver(tx, *entrant.solver);
      std::optional<Hash> build;
      if (is_old && entrant.build) build = put_old_build(tx, *entrant.build, *pairing.db);
      entrant.search = tx.one<SearchId>(add_entrant_sql, finals, version->second, entrant.config, is_old, build);
    }
  }
  queue_job(tx, finals, message::JobKind::finals, untimed_entrants(tx, finals));
}

}  // namespace

Campaign get_campaign(sql::Transaction& tx, CampaignId id) {
  Campaign campaign{.name = tx.one<std::string>("SELECT name FROM campaign WHERE id = $1", id),
                    .targets = tx.values<std::string>("SELECT unnest(target_patterns) FROM campaign WHERE id = $1", id),
                    .settings = get_settings(tx, id)};
  for (const CampaignSolver& solver : campaign_solvers(tx, id)) {
    campaign.solvers.push_back(load_solver(find_bundle(tx, solver.bundle).value()));
  }
  for (sql::Row& row : tx.run(listed_problems_sql, id)) {
    campaign.problems.push_back({Problem::from_key(row.next<std::string>()), row.next<std::int64_t>()});
  }
  return campaign;
}

std::vector<Target> targets_seen(sql::Transaction& tx) {
  std::vector<Target> targets;
  for (const TargetId id : tx.values<TargetId>("SELECT DISTINCT target_id FROM device ORDER BY 1")) {
    targets.push_back(get_target(tx, id));
  }
  return targets;
}

CampaignId add_comparison(sql::Transaction& tx, Campaign campaign, std::vector<Pairing>& pairings,
                          const std::optional<Hash>& fingerprint) {
  campaign.name = "compare " + campaign.name;
  campaign.settings.compares = campaign.settings.find_only = true;
  campaign.settings.revalidate = campaign.settings.compile_only = false;
  // A verdict needs all its rounds.
  campaign.settings.budget = campaign.settings.deadline = std::nullopt;
  const CampaignId id = add_campaign(tx, campaign, fingerprint);
  std::map<const Solver*, SolverVersionId> versions;
  std::map<const SystemDb*, TargetId> targets;
  for (Pairing& pairing : pairings) {
    const auto [target, is_new] = targets.try_emplace(pairing.db);
    if (is_new) target->second = put_target(tx, pairing.db->target);
    add_pairing(tx, id, target->second, pairing, versions);
  }
  tx.run(bind_planned_sql, id, sql::column(targets, [](const auto& each) { return each.second; }),
         campaign.problems.size());
  return id;
}

std::vector<Candidate> untimed_entrants(sql::Transaction& tx, FinalsId finals) {
  return tx.run(untimed_sql, finals).as(&Candidate::search, &Candidate::config);
}

std::optional<Hash> pinned_build(sql::Transaction& tx, SearchId search) {
  return tx.first<Hash>("SELECT pinned_build FROM search WHERE id = $1", search);
}

void read_comparison(sql::Transaction& tx, std::vector<Pairing>& pairings) {
  for (Pairing& pairing : pairings) {
    for (std::vector<Entrant>* side : {&pairing.today, &pairing.old}) {
      for (Entrant& entrant : *side) {
        if (!entrant.search) continue;
        tx.run(entrant_result_sql, *entrant.search)
            .at(0)
            .read(entrant.time, entrant.trouble, pairing.failure, entrant.samples);
      }
    }
  }
}

}  // namespace tunefarm::store
