#include "coordinator/store/releases.h"

#include "coordinator/store/catalog.h"
#include "coordinator/store/models.h"
#include "miopen/files/names.h"
#include "spec/solver/manifest.h"
#include "sysdb/versions.h"

namespace tunefarm::store {
namespace {

constexpr auto add_release_sql = R"(
  INSERT INTO release (name, base_id, campaign_ids, allow_slower) VALUES ($1, $2, $3, $4)
  ON CONFLICT DO NOTHING RETURNING id)";

// Age 0 is the base, and each campaign is one higher. A place is a target group. The rules:
//  - The newest record decides which version of its solver the release has.
//  - Times are compared only within one device and timing mode, and never between two runs of a command, whose packages
//    may have changed.
//  - Imported perf configs with no time compete only with each other. An imported config with a time joins them when it
//    loses to a record that names no config.
constexpr auto fill_release_sql = R"(
  WITH listed AS (SELECT * FROM unnest($3::bigint[]) WITH ORDINALITY AS l (campaign_id, age)),
  imports AS (
    INSERT INTO release_import (release_id, import_id, layer)
    SELECT $1, import_id, row_number() OVER (ORDER BY max(age), max(layer), import_id) FROM (
      SELECT import_id, 0 AS age, layer FROM release_import WHERE release_id = $2
      UNION ALL SELECT i.id, l.age, 0 FROM import i JOIN listed l USING (campaign_id)) offered GROUP BY import_id
    RETURNING import_id),
  offered AS (
    SELECT 0 AS age, target_id, problem, solver, config, time_ms, record_id, import_id, position, false AS unverified
    FROM release_member WHERE release_id = $2
    UNION ALL
    SELECT l.age, r.target_id, p.key, r.solver, r.config, r.time_ms, r.id, NULL, NULL, r.verification = 'none' AND NOT $5
    FROM standing_record r JOIN problem p ON p.id = r.problem_id JOIN search s ON s.id = r.search_id
         JOIN finals f ON f.id = s.finals_id JOIN listed l USING (campaign_id)
    UNION ALL
    SELECT l.age, i.target_id, r.problem, r.solver, r.config, r.time_ms, NULL, r.import_id, r.position, false
    FROM import i JOIN listed l USING (campaign_id) JOIN imported_record r ON r.import_id = i.id),
  gone AS (SELECT record_id FROM broken_record UNION SELECT id FROM record WHERE voided_at IS NOT NULL),
  versioned AS (
    SELECT o.*, r.content_hash || r.verification_hash AS version, r.former_ids, split_part(o.problem, ' ', 1) AS primitive,
           (t.device_id, t.timing_mode, (
             SELECT f.id FROM search s JOIN finals f ON f.id = s.finals_id WHERE s.id = r.search_id AND f.runs_commands
           ))::text AS timed_on,
           gone.record_id IS NOT NULL AS is_gone
    FROM offered o LEFT JOIN gone USING (record_id) LEFT JOIN record_version r ON r.id = o.record_id
         LEFT JOIN trial t ON t.id = r.trial_id),
  newest AS (
    SELECT DISTINCT ON (primitive, known_as) primitive, known_as AS solver, version AS newest_version
    FROM versioned, unnest(former_ids || solver) AS known_as
    WHERE version IS NOT NULL AND NOT is_gone AND NOT unverified ORDER BY primitive, known_as, age DESC, record_id DESC),
  judged AS (
    SELECT v.*, is_gone OR coalesce(version <> newest_version, false) AS withdrawn
    FROM versioned v LEFT JOIN newest USING (primitive, solver)),
  placed AS (
    SELECT age, place, problem COLLATE "C", solver COLLATE "C", config, time_ms, record_id, import_id, position,
           min(age) FILTER (WHERE record_id IS NOT NULL AND config <> '')
             OVER (PARTITION BY place, problem COLLATE "C", solver COLLATE "C") AS tuned_at,
           record_id IS NOT NULL AND timed_on <> first_value(timed_on) OVER (
             PARTITION BY place, problem COLLATE "C", solver COLLATE "C", record_id IS NULL ORDER BY age DESC)
             AS is_incomparable
    FROM judged JOIN unnest($6::bigint[], $7::bigint[]) AS places (target_id, place) USING (target_id)
    WHERE NOT withdrawn AND NOT unverified),
  timed AS (
    SELECT *, row_number() OVER slot AS rank, min(age) OVER slot AS oldest, max(age) OVER slot AS newest,
           first_value(config) OVER slot AS winning_config
    FROM placed WHERE time_ms IS NOT NULL
    WINDOW slot AS (PARTITION BY place, problem, solver
                    ORDER BY config IS NULL AND coalesce(tuned_at < age, false), is_incomparable,
                             CASE WHEN NOT $4 THEN time_ms END, age DESC, record_id
                    ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)),
  untimed AS (
    SELECT *, row_number() OVER (slot ORDER BY age DESC) AS rank, min(age) OVER slot AS oldest FROM (
      SELECT age, place, problem, solver, import_id, position FROM placed WHERE time_ms IS NULL
      UNION ALL SELECT age, place, problem, solver, import_id, position FROM timed
      WHERE import_id IS NOT NULL AND config IS NOT NULL AND coalesce(winning_config, '') = '') configs
    WINDOW slot AS (PARTITION BY place, problem, solver)),
  winners AS (
    SELECT age, oldest, newest, record_id, import_id, position, true AS has_time FROM timed WHERE rank = 1
    UNION ALL SELECT age, oldest, age, NULL, import_id, position, false FROM untimed WHERE rank = 1),
  records AS (INSERT INTO release_record SELECT $1, record_id FROM winners WHERE record_id IS NOT NULL),
  omissions AS (
    INSERT INTO release_omission
    SELECT $1, import_id, position, w.has_time IS NOT NULL
    FROM imported_record r JOIN imports USING (import_id) LEFT JOIN winners w USING (import_id, position)
    WHERE w.has_time IS DISTINCT FROM (r.time_ms IS NOT NULL))
  SELECT count(*), count(*) FILTER (WHERE oldest > 0), count(*) FILTER (WHERE oldest = 0 AND age > 0),
         count(*) FILTER (WHERE age < newest), (SELECT count(*) FROM judged WHERE withdrawn),
         (SELECT count(*) FROM judged WHERE unverified AND NOT withdrawn)
  FROM winners)";

constexpr auto shared_id_sql = R"(
  SELECT v.solver FROM search s JOIN finals f ON f.id = s.finals_id JOIN solver_version v ON v.id = s.solver_version_id
       JOIN record r ON r.search_id = s.id
  WHERE f.campaign_id = ANY($2::bigint[]) OR r.id IN (SELECT record_id FROM release_record WHERE release_id = $1)
  GROUP BY v.solver, v.primitive HAVING count(DISTINCT v.project) > 1 ORDER BY 1 LIMIT 1)";

constexpr auto release_bundles_sql = R"(
  SELECT DISTINCT v.bundle_hash FROM release_record JOIN record r ON r.id = record_id JOIN search s ON s.id = r.search_id
       JOIN solver_version v ON v.id = s.solver_version_id
  WHERE release_id = $1 ORDER BY 1)";

constexpr auto list_releases_sql = R"(
  SELECT r.name, base.name, array_to_string(r.campaign_ids, ' '),
         (SELECT count(*) FROM release_member WHERE release_id = r.id),
         iso_8601(r.created_at)
  FROM release r LEFT JOIN release base ON base.id = r.base_id ORDER BY r.id)";

constexpr auto diff_releases_sql = R"(
  WITH placed AS NOT MATERIALIZED (
    SELECT *, time_ms IS NULL AS untimed
    FROM release_member JOIN unnest($3::bigint[], $4::bigint[]) AS places (target_id, place) USING (target_id))
  SELECT coalesce(b.target_id, a.target_id), problem, solver,
         a.target_id IS NOT NULL, a.config, a.time_ms,
         coalesce((SELECT param_names FROM search s JOIN solver_version v ON v.id = s.solver_version_id
                   WHERE s.id = x.search_id), '{}'),
         b.target_id IS NOT NULL, b.config, b.time_ms,
         coalesce((SELECT param_names FROM search s JOIN solver_version v ON v.id = s.solver_version_id
                   WHERE s.id = y.search_id), '{}'),
         speed_up(g.ratio, g.margin), speed_up_uncertainty(g.ratio, g.margin)
  FROM (SELECT * FROM placed WHERE release_id = $1) a
       FULL JOIN (SELECT * FROM placed WHERE release_id = $2) b USING (place, problem, solver, untimed)
       LEFT JOIN record_timing x ON x.record_id = a.record_id LEFT JOIN record_timing y ON y.record_id = b.record_id,
       LATERAL (SELECT CASE WHEN x.timing_mode IS DISTINCT FROM y.timing_mode THEN NULL WHEN x.code = y.code THEN 1
                            ELSE a.time_ms / b.time_ms END AS ratio,
                       CASE WHEN x.code = y.code THEN 0 ELSE sqrt(x.time_margin ^ 2 + y.time_margin ^ 2) END AS margin) g
  WHERE (a.origin IS NULL, a.config, a.time_ms, a.workspace_bytes)
        IS DISTINCT FROM (b.origin IS NULL, b.config, b.time_ms, b.workspace_bytes)
  ORDER BY place, problem COLLATE "C", solver COLLATE "C", untimed)";

std::optional<ReleaseChange::Side> read_release_side(sql::Row& row) {
  const bool present = row.next<bool>();
  ReleaseChange::Side side;
  row.read(side.config, side.time, side.params);
  return present ? std::optional{side} : std::nullopt;
}

}  // namespace

TargetGroups target_groups(sql::Transaction& tx) {
  TargetGroups groups;
  std::map<std::string, TargetId> first_named;
  for (const TargetId id : tx.values<TargetId>("SELECT id FROM target ORDER BY id")) {
    const Target target = get_target(tx, id);
    groups[id] =
        target.traits().is_library() ? first_named.try_emplace(miopen::base_name(target), id).first->second : id;
  }
  return groups;
}

ReleaseTally add_release(sql::Transaction& tx, const ReleaseRequest& request) {
  const auto id =
      tx.first<ReleaseId>(add_release_sql, request.name, request.base, request.campaigns, request.allow_slower);
  if (!id)
    throw InputError{"there is a release '{}' already, and a release never changes; give a new name", request.name};
  if (const auto solver = tx.first<std::string>(shared_id_sql, request.base, request.campaigns)) {
    throw InputError{"these records are of two projects that each have a solver {}; give each its own releases",
                     *solver};
  }
  const TargetGroups groups = target_groups(tx);
  ReleaseTally tally;
  tx.run("SET LOCAL work_mem = '128MB'");
  tx.run(fill_release_sql, *id, request.base, request.campaigns, request.allow_slower, request.allow_unverified,
         sql::column(groups, &TargetGroups::value_type::first), sql::column(groups, &TargetGroups::value_type::second))
      .at(0)
      .read(tally.records, tally.added, tally.replaced, tally.slower, tally.withdrawn, tally.unverified);
  if (tally.records == 0) {
    throw InputError{"the release would have no record{}",
                     tally.unverified > 0 ? "; --allow-unverified includes those that were never checked" : ""};
  }
  tx.run("ANALYZE release_record, release_import, release_omission");
  SolverList solvers;
  for (const Hash& bundle : tx.values<Hash>(release_bundles_sql, *id))
    solvers.push_back(load_solver(find_bundle(tx, bundle).value()));
  // Throws if a primitive has two definitions, which no export could hold.
  newest_solvers(solvers);
  pin_models(tx, *id);
  return tally;
}

ReleaseId find_release(sql::Transaction& tx, const std::string& name) {
  if (const auto id = tx.first<ReleaseId>("SELECT id FROM release WHERE name = $1", name)) return *id;
  const auto known = tx.values<std::string>("SELECT name FROM release ORDER BY id");
  throw InputError{"the store has no release '{}'; {}", name,
                   known.empty() ? "make one with `tunefarm release create`" : suggest(name, known)};
}

std::vector<ListedRelease> list_releases(sql::Transaction& tx) {
  using T = ListedRelease;
  return tx.run(list_releases_sql).as(&T::name, &T::base, &T::campaigns, &T::records, &T::created_at);
}

std::vector<ReleaseChange> diff_releases(sql::Transaction& tx, ReleaseId before, ReleaseId after) {
  const TargetGroups groups = target_groups(tx);
  std::vector<ReleaseChange> changes;
  for (sql::Row& row : tx.run(diff_releases_sql, before, after, sql::column(groups, &TargetGroups::value_type::first),
                              sql::column(groups, &TargetGroups::value_type::second))) {
    ReleaseChange& change = changes.emplace_back();
    row.read(change.target, change.problem, change.solver);
    change.before = read_release_side(row);
    change.after = read_release_side(row);
    row.read(change.speed_up, change.speed_up_uncertainty);
  }
  return changes;
}

}  // namespace tunefarm::store
