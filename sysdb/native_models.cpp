#include "sysdb/native_models.h"

#include <map>

#include "sysdb/native_format.h"

namespace tunefarm {
namespace {

SolverModel read_model(const sqlite::Statement& row) {
  SolverModel model{row.text(0), {row.text(1)}, {row.text(2), row.text(3)}};
  if (row.integer(5) == 0) throw Error{"the model of {} comes without its solver", model.solver};
  const std::string content = row.text(4);
  decode_model(content, model);
  if (native_format::checksum(model, content) != row.integer(6)) {
    throw Error{"the model of {} does not match its checksum", model.solver};
  }
  return model;
}

}  // namespace

void write_models(sqlite::Database& file, const std::vector<SolverModel>& models) {
  file.execute(R"(
CREATE TABLE model (
  solver TEXT NOT NULL PRIMARY KEY,
  bundle_hash TEXT NOT NULL REFERENCES solver_version (bundle_hash),
  compiler TEXT NOT NULL,
  runtime TEXT NOT NULL,
  content TEXT NOT NULL,
  checksum INTEGER NOT NULL
))");
  std::multimap<std::string, const SolverModel*> by_solver;
  for (const SolverModel& model : models) by_solver.emplace(model.solver, &model);
  sqlite::Statement add = file.prepare("INSERT INTO model VALUES (?, ?, ?, ?, ?, ?)");
  for (const auto& [solver, model] : by_solver) {
    const std::string content = encode_model(*model);
    add.run({solver, model->solver_bundle, model->toolchain.compiler, model->toolchain.runtime, content,
             native_format::checksum(*model, content)});
  }
}

std::vector<SolverModel> read_models(const sqlite::Database& file, OnDamage on_damage) {
  std::vector<SolverModel> models;
  sqlite::Statement row = file.prepare(R"(
SELECT solver, bundle_hash, compiler, runtime, content,
       EXISTS (SELECT 1 FROM solver_version v WHERE v.bundle_hash = model.bundle_hash AND v.solver = model.solver),
       checksum
FROM model ORDER BY solver)");
  while (row.next()) {
    try {
      models.push_back(read_model(row));
    } catch (const Error&) {
      if (on_damage == OnDamage::refuse) throw;
    }
  }
  return models;
}

}  // namespace tunefarm
