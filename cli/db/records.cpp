#include "cli/db/commands.h"
#include "sysdb/library/devices.h"
#include "sysdb/native_file.h"
#include "sysdb/versions.h"

namespace tunefarm {
namespace {

struct DbRecordsArguments {
  std::string database;
  FormatOptions format;
};

bool has_failed(const SystemDb& db, const Solver& solver, const std::string& config) {
  const auto found = db.rejected.lower_bound({solver.content_hash, config});
  return found != db.rejected.end() && found->solver_content == solver.content_hash && found->config == config;
}

int db_records_command(const DbRecordsArguments& options) {
  std::vector<std::string> columns{"target", "problem", "parameters", "time_ms", "verification", "interpreted"};
  const std::size_t for_people = columns.size();
  if (!options.format.for_people()) {
    columns.insert(columns.end(), {"solver", "description", "config", "failed_elsewhere", "backend", "processor",
                                   "compute_units", "product", "compiler", "measured_at"});
  }
  Table table{columns};
  for (const auto& file : library::open_system_dbs({&options.database, 1})) {
    const SystemDb db = file->contents();
    const Target& target = db.target;
    const SolversByBundle solvers = by_bundle(db);
    for (const Record& record : db.records) {
      const Solver& solver = *solvers.at(record.solver_bundle);
      std::vector<Cell> row{target.describe(),
                            record.problem,
                            named_values(solver, record.config),
                            record.time.count(),
                            cell(record.verification),
                            flag(is_interpreted(solver.algorithm, target)),
                            record.solver,
                            solver.description,
                            record.config,
                            flag(has_failed(db, solver, record.config)),
                            cell(target.backend),
                            target.processor(),
                            std::int64_t{target.compute_units},
                            target.product,
                            record.toolchain.compiler,
                            record.measured_at};
      if (options.format.for_people()) row.resize(for_people);
      table.add_row(std::move(row));
    }
  }
  options.format.print(table);
  return exit_done;
}

}  // namespace

void add_db_records(CommandLine& command_line) {
  const auto options = std::make_shared<DbRecordsArguments>();
  Subcommand& command = command_line.add("db records", "List the records of system DBs");
  command.argument("FILE", options->database, "A .tfdb file, or a folder of them");
  declare(command, options->format);
  command.example("tunefarm db records db --json").run([options] { return db_records_command(*options); });
}

}  // namespace tunefarm
