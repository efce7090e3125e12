#include "coordinator/store/probes.h"

#include "coordinator/store/trials.h"

namespace tunefarm::store {
namespace {

constexpr auto add_probe_sql = R"(
  INSERT INTO probe (target_id, content_hash, verification_hash, config, fixed_fields, status, log, worker_id,
                     toolchain_id)
  SELECT f.target_id, v.content_hash, v.verification_hash, $2, $3, $4, $5, $6, $7
  FROM search s JOIN finals f ON f.id = s.finals_id JOIN solver_version v ON v.id = s.solver_version_id
  WHERE s.id = $1)";

constexpr auto settled_probes_sql = R"(
  SELECT config, fixed_fields FROM standing_probe
  WHERE (target_id, content_hash, verification_hash) = ($1, $2, $3) AND config = ANY($4::text[])
    AND toolchain_id = $5 AND (status = 'ok' OR is_harmful(status)))";

constexpr auto probed_configs_sql = R"(
  SELECT config, fixed_fields, split_part(log, E'\n', 1) FROM standing_probe
  WHERE (target_id, content_hash, verification_hash) = ($1, $2, $3))";

}  // namespace

void add_probe(sql::Transaction& tx, const Worker& worker, const message::Probe& probe) {
  const auto log = probe.failure ? std::optional{storable_log(*probe.failure)} : std::nullopt;
  tx.run(add_probe_sql, probe.search, probe.config, probe.fixed_fields,
         probe.failure ? name_of(probe.failure->fault) : "ok", log, worker.id, worker.toolchain_id);
}

std::vector<ProbedConfig> settled_probes(sql::Transaction& tx, TargetId target, const SolverVersion& solver,
                                         const std::vector<std::string>& configs, ToolchainId toolchain) {
  std::vector<ProbedConfig> settled;
  for (sql::Row& row : tx.run(settled_probes_sql, target, solver.content, solver.verification, configs, toolchain)) {
    ProbedConfig& each = settled.emplace_back(ProbedConfig{solver});
    row.read(each.config, each.fixed_fields);
  }
  return settled;
}

std::set<ProbedConfig> probed_configs(sql::Transaction& tx, TargetId target, const SolverList& solvers) {
  std::set<ProbedConfig> probed;
  for (const auto& solver : solvers) {
    for (sql::Row& row : tx.run(probed_configs_sql, target, solver->content_hash, solver->verification_hash)) {
      ProbedConfig each{solver->version()};
      row.read(each.config, each.fixed_fields, each.failure);
      probed.insert(std::move(each));
    }
  }
  return probed;
}

}  // namespace tunefarm::store
