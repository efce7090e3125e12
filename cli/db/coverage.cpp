#include "client/db/coverage.h"

#include "cli/db/commands.h"
#include "client/db/parts.h"
#include "client/input.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "spec/solver/manifest.h"
#include "sysdb/native.h"

namespace tunefarm {
namespace {

struct DbCoverageArguments {
  std::string database;
  std::string log;
  std::vector<std::string> manifests;
  std::optional<std::int64_t> problem_batch;
  FormatOptions format;
};

// A folder must be for one device. Its native file is used where it has one.
client::Part part_to_cover(const fs::path& path) {
  std::vector<client::Part> parts = client::parts_of(path);
  const bool has_native = std::ranges::any_of(parts, [](const client::Part& part) { return part.native.has_value(); });
  std::erase_if(parts, [&](const client::Part& part) {
    return has_native ? !part.native : part.batch_norm || !(part.find || part.perf);
  });
  if (parts.size() == 1) return parts[0];
  if (parts.empty())
    throw InputError{"{}: coverage needs a find-db, a perf-db of convolutions or a .tfdb file", path.string()};
  std::vector<std::string> bases;
  for (const client::Part& part : parts) bases.push_back(part.base);
  throw InputError{"{} has files for {}; name one file", path.string(), shorten(join(bases, ", "), 400)};
}

std::vector<client::Covered> cover_log(const DbCoverageArguments& options) {
  const client::Part part = part_to_cover(options.database);
  const SystemDb db = part.native ? read_native(*part.native) : SystemDb{};
  std::vector<std::shared_ptr<const Solver>> solvers;
  for (const std::string& manifest : options.manifests) solvers.push_back(load_solver(manifest));
  solvers.insert(solvers.end(), db.solvers.begin(), db.solvers.end());
  ProblemList calls = client::problem_list_for(solvers, options.problem_batch);
  calls.add_file(options.log);
  log::info("{}", calls.summary());
  if (const auto& file = part.native)
    return client::coverage(db, library::audit_records(*file, std::span{&*file, 1}, options.manifests),
                            calls.problems());
  if (!options.manifests.empty()) throw InputError{"--manifest is for a .tfdb file; MIOpen's files hold no versions"};
  std::vector<std::string> fatal;
  miopen::FlawLog flaws;
  miopen::Tables tables = client::read_tables(part, [&](const miopen::Flaw& flaw) {
    flaws.reporter()(flaw);
    if (flaw.kind == miopen::Flaw::Kind::bad_algorithm) fatal.push_back(flaw.key);
  });
  // MIOpen fails such a call, whatever else its record holds.
  for (const std::string& key : fatal) tables.find.erase(key);
  return client::coverage(tables, part.find ? client::ItemKind::find : client::ItemKind::perf, calls.problems());
}

int db_coverage_command(const DbCoverageArguments& options) {
  using enum client::Verdict;
  Table table{{"verdict", "weight", "problem", "solver", "time_ms", "config", "passed_over"}};
  std::map<client::Verdict, std::int64_t> calls;
  std::map<client::Verdict, std::int64_t> problems;
  for (const client::Covered& each : cover_log(options)) {
    table.add_row({cell(each.verdict), each.weight, each.problem, cell(each.solver), cell(each.time), cell(each.config),
                   cell(each.passed_over)});
    calls[each.verdict] += each.weight;
    ++problems[each.verdict];
  }
  options.format.print(table);
  const std::int64_t asked = calls[hit] + calls[miss];
  // Rounded down, so that 100% means no miss.
  std::string summary = fmt::format("{} of {} hit ({}%), {} of {}", calls[hit], counted(asked, "call"),
                                    calls[hit] * 100 / std::max<std::int64_t>(asked, 1), problems[hit],
                                    counted(problems[hit] + problems[miss], "problem"));
  if (calls[unsupported] > 0)
    summary += fmt::format("; this format has no place for {}", counted(calls[unsupported], "other call"));
  if (options.format.for_people()) {
    fmt::print("\n{}\n", summary);
  } else {
    log::info("{}", summary);
  }
  return exit_done;
}

}  // namespace

void add_db_coverage(CommandLine& command_line) {
  const auto options = std::make_shared<DbCoverageArguments>();
  Subcommand& command = command_line.add("db coverage", "Say which calls in a log a database has records for");
  command.argument("FILE", options->database, "A find-db, a perf-db, a .tfdb file, or a folder with one device's files")
      .argument("LOG", options->log, "An application log or a problem list; - for standard input")
      .option("--manifest FILE", options->manifests, "A manifest that your application opens too")
      .option("--problem-batch", options->problem_batch, "Replace every problem's batch size, and so its key", 1);
  declare(command, options->format);
  command.example("tunefarm db coverage gfx942130.HIP.fdb.txt app.log").run([options] {
    return db_coverage_command(*options);
  });
}

}  // namespace tunefarm
