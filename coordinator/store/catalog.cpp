#include "coordinator/store/catalog.h"

namespace tunefarm::store {
namespace {

// DO UPDATE, here and below, makes RETURNING yield the row that was already there.
constexpr auto put_solver_sql = R"(
  INSERT INTO solver_version (bundle_hash, solver, primitive, algorithm, param_names, content_hash, verification_hash,
                              manifest_name, former_ids, home, lineage, project)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, nullif($10, ''), $11, coalesce(
    (SELECT min(project) FROM solver_version WHERE (primitive, lineage) = ($3, $11) AND solver = ANY($9::text[] || $2::text)),
    left(md5(nullif($10, '')), 12)))
  ON CONFLICT (bundle_hash) DO UPDATE
    SET home = coalesce(excluded.home, solver_version.home), project = coalesce(solver_version.project, excluded.project)
  RETURNING id)";

constexpr auto namesakes_sql = R"(
  SELECT lineage, coalesce(home, ''), content_hash, verification_hash FROM solver_version
  WHERE primitive = $1 AND (solver = $2 OR solver = ANY($3::text[])) ORDER BY id DESC)";

constexpr auto put_file_sql = R"(
  INSERT INTO solver_file (solver_version_id, name, content) VALUES ($1, $2, decode($3, 'base64'))
  ON CONFLICT DO NOTHING)";

constexpr auto find_bundle_sql = R"(
  SELECT v.manifest_name, f.name, encode(f.content, 'base64')
  FROM solver_version v JOIN solver_file f ON f.solver_version_id = v.id WHERE v.bundle_hash = $1)";

constexpr auto put_target_sql = R"(
  INSERT INTO target (backend, arch, compute_units, product, warp_size, shared_bytes, max_threads)
  VALUES ($1, $2, $3, $4, $5, $6, $7)
  ON CONFLICT (backend, arch, compute_units, product) DO UPDATE SET shared_bytes = excluded.shared_bytes RETURNING id)";

constexpr auto get_target_sql = R"(
  SELECT backend, arch, compute_units, product, warp_size, shared_bytes, max_threads FROM target WHERE id = $1)";

constexpr auto put_toolchain_sql = R"(
  INSERT INTO toolchain (compiler, runtime) VALUES ($1, $2)
  ON CONFLICT (compiler, runtime) DO UPDATE SET runtime = excluded.runtime RETURNING id)";

constexpr auto find_extension_sql = R"(
  SELECT t.id FROM toolchain t JOIN toolchain_extension e ON e.toolchain_id = t.id
  WHERE (t.compiler, t.runtime, e.base_id) = ($1, $2, $3))";

constexpr auto put_worker_sql = R"(
  INSERT INTO worker (token, name, host, toolchain_id, alive_until, key_id, runs_commands)
  VALUES ($1, $2, $3, $4, now() + $5 * interval '1 ms', $6, $7)
  ON CONFLICT (coalesce(key_id, 0), token) DO UPDATE SET alive_until = excluded.alive_until, faults = 0 RETURNING id)";

constexpr auto put_device_sql = R"(
  WITH stored AS (
    INSERT INTO device (host, uid, target_id) VALUES ($1, $2, $3)
    ON CONFLICT (host, uid, target_id) DO UPDATE SET uid = excluded.uid RETURNING id),
  linked AS (INSERT INTO worker_device (worker_id, device_id) SELECT $4, id FROM stored ON CONFLICT DO NOTHING)
  SELECT id FROM stored)";

constexpr auto keep_alive_sql = R"(
  UPDATE worker w SET alive_until = now() + ms * interval '1 ms' FROM unnest($1::bigint[], $2::float[]) AS each (id, ms)
  WHERE w.id = each.id AND w.id = ANY($1))";

// Two projects may give their solvers one name. A stored solver of this name is an earlier version of this one, and
// shares its lineage, if it came from the same file, has the same code, or has the same reference.
std::int64_t lineage_of(sql::Transaction& tx, const Solver& solver) {
  const bool is_checked = solver.kind->is_checked && solver.primitive.verify;
  std::optional<std::int64_t> alike;
  std::int64_t unused = 0;
  for (sql::Row& row : tx.run(namesakes_sql, solver.primitive.name, solver.id, solver.former_ids)) {
    const auto lineage = row.next<std::int64_t>();
    const auto home = row.next<fs::path>();
    SolverVersion version;
    row.read(version.content, version.verification);
    if (!home.empty() && home == solver.home) return lineage;
    const bool is_alike = version.content == solver.content_hash || solver.primitive.is_builtin ||
                          (is_checked && version.verification == solver.verification_hash);
    if (!alike && is_alike) alike = lineage;
    unused = std::max(unused, lineage + 1);
  }
  return alike.value_or(unused);
}

}  // namespace

SolverVersionId put_solver(sql::Transaction& tx, const Solver& solver) {
  const auto id = tx.one<SolverVersionId>(put_solver_sql, solver.bundle.hash(), solver.id, solver.primitive.name,
                                          solver.algorithm, sql::column(solver.params, &ParamSpec::name),
                                          solver.content_hash, solver.verification_hash, solver.bundle.manifest_name,
                                          solver.former_ids, solver.home.string(), lineage_of(tx, solver));
  for (const auto& [name, content] : solver.bundle.files) tx.run(put_file_sql, id, name, content);
  return id;
}

std::optional<Bundle> find_bundle(sql::Transaction& tx, const Hash& hash) {
  Bundle bundle;
  for (sql::Row& row : tx.run(find_bundle_sql, hash)) {
    std::string name;
    row.read(bundle.manifest_name, name);
    row.read(bundle.files[name]);
  }
  return bundle.files.empty() ? std::nullopt : std::optional{bundle};
}

TargetId put_target(sql::Transaction& tx, const Target& target) {
  return tx.one<TargetId>(put_target_sql, target.backend, target.arch, target.compute_units, target.product,
                          target.limits.warp_size, target.limits.shared_bytes, target.limits.max_threads);
}

Target get_target(sql::Transaction& tx, TargetId id) {
  Target target;
  tx.run(get_target_sql, id)
      .at(0)
      .read(target.backend, target.arch, target.compute_units, target.product, target.limits.warp_size,
            target.limits.shared_bytes, target.limits.max_threads);
  return target;
}

Worker put_worker(sql::Transaction& tx, const Caller& caller, const message::Hello& hello, Millis alive_for) {
  Worker worker{.name = hello.name, .toolchain = hello.toolchain, .runs_commands = hello.runs_commands};
  worker.toolchain_id = tx.one<ToolchainId>(put_toolchain_sql, hello.toolchain.compiler, hello.toolchain.runtime);
  worker.id = tx.one<WorkerId>(put_worker_sql, caller.token, hello.name, hello.host, worker.toolchain_id, alive_for,
                               caller.key, hello.runs_commands);
  for (const DeviceInfo& info : hello.devices) {
    const TargetId target = put_target(tx, info.target);
    worker.devices.push_back({tx.one<DeviceId>(put_device_sql, hello.host, info.uid, target, worker.id), target, info});
  }
  return worker;
}

ToolchainId put_toolchain_for(sql::Transaction& tx, const Solver& solver, const Worker& worker) {
  const Toolchain toolchain = toolchain_for(solver, worker.toolchain);
  if (toolchain == worker.toolchain) return worker.toolchain_id;
  const auto& [compiler, runtime] = toolchain;
  if (const auto known = tx.first<ToolchainId>(find_extension_sql, compiler, runtime, worker.toolchain_id))
    return *known;
  const auto id = tx.one<ToolchainId>(put_toolchain_sql, compiler, runtime);
  tx.run("INSERT INTO toolchain_extension VALUES ($1, $2)", id, worker.toolchain_id);
  return id;
}

void set_faults(sql::Transaction& tx, WorkerId worker, int faults) {
  tx.run("UPDATE worker SET faults = $2 WHERE id = $1", worker, faults);
}

void mark_measures_only(sql::Transaction& tx, WorkerId worker) {
  tx.run("UPDATE worker SET measures_only = true WHERE id = $1", worker);
}

void keep_worker_alive(sql::Transaction& tx, WorkerId worker, Millis alive_for) {
  tx.defer(keep_alive_sql, worker, alive_for);
}

const Target& TargetNames::target(TargetId id) {
  const auto known = targets_.find(id);
  return known != targets_.end() ? known->second : targets_[id] = get_target(tx_, id);
}

}  // namespace tunefarm::store
