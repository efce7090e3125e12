#include <fmt/ranges.h>

#include "cli/db/commands.h"
#include "client/input.h"
#include "common/base/log.h"
#include "spec/campaign/selection.h"
#include "sysdb/library/library.h"

namespace tunefarm {
namespace {

struct DbLookupArguments {
  library::Settings settings;
  std::string database;
  std::string problem;
  std::optional<std::int64_t> compute_units;
  std::optional<std::string> max_workspace;
  bool need_code = false;
  FormatOptions format;
};

// A command may stand for several problems.
std::vector<WeightedProblem> problems_to_look_up(const std::string& text, const library::Catalog& catalog) {
  SolverList solvers;
  for (const library::KnownSolver& known : catalog.solvers()) solvers.push_back(known.bound.solver());
  ProblemList list = client::problem_list_for(solvers, std::nullopt);
  list.add_line(text, "PROBLEM");
  return list.problems();
}

std::vector<Cell> answer_row(const tunefarm_answer& answer) {
  std::vector<std::string> launches;
  for (const tunefarm_kernel* kernel : std::span{answer.kernels, answer.kernel_count}) {
    launches.push_back(
        fmt::format("{} {}/{}", kernel->name, fmt::join(kernel->grid, "x"), fmt::join(kernel->block, "x")));
  }
  return {answer.problem,
          answer.solver,
          answer.config,
          tunefarm_origin_name(answer.origin),
          answer.time_ms > 0 ? Cell{answer.time_ms} : Cell{},
          static_cast<std::int64_t>(answer.workspace_bytes),
          answer.code_hash != nullptr ? "binary" : "source",
          fmt::to_string(fmt::join(launches, "; "))};
}

int db_lookup_command(DbLookupArguments options) {
  options.settings.system_dbs = {options.database};
  options.settings.device.compute_units =
      static_cast<int>(std::min<std::int64_t>(options.compute_units.value_or(0), INT32_MAX));
  if (std::string& driver = options.settings.device.driver; driver.empty()) {
    const library::Catalog catalog{options.settings.system_dbs, options.settings.device, {}};
    for (const auto& file : std::span{catalog.files()}.first(std::min<std::size_t>(catalog.files().size(), 1))) {
      for (const auto& [id, toolchain] : file->toolchains()) driver = toolchain.runtime;
    }
  }
  library::Library opened{options.settings};
  if (opened.catalog().files().empty()) {
    log::warn("{} has no system DB for {}, so no record is used", options.database,
              opened.catalog().target().describe());
  }
  library::Limits limits{.need_code = options.need_code};
  if (options.max_workspace)
    limits.workspace_bytes = parse_option("--max-workspace", *options.max_workspace, parse_bytes);

  Table table{{"problem", "solver", "config", "origin", "time_ms", "workspace_bytes", "code", "launches"}};
  for (const WeightedProblem& each : problems_to_look_up(options.problem, opened.catalog())) {
    const library::Library::Reply& reply = opened.lookup(each.problem.key, limits);
    if (reply.answer != nullptr) {
      table.add_row(answer_row(*reply.answer));
    } else {
      log::warn("{}", reply.why_none);
    }
  }
  if (!table.empty() || !options.format.for_people()) options.format.print(table);
  return opened.counts().unanswered == 0 ? exit_done : exit_faults;
}

}  // namespace

void add_db_lookup(CommandLine& command_line) {
  const auto options = std::make_shared<DbLookupArguments>();
  Subcommand& command = command_line.add("db lookup", "Print what the library answers an application for a problem");
  command.argument("FILE", options->database, "A .tfdb file, or a folder of them")
      .argument("PROBLEM", options->problem, "A key, name field=value ..., or an MIOpenDriver command")
      .option("--max-workspace SIZE", options->max_workspace, "Skip solvers that need more, such as 0 or 256MiB")
      .flag("--need-code", options->need_code, "Only answers that have a code object")
      .option("--user-db PATH", options->settings.user_db, "The application's user DB")
      .option("--manifest FILE", options->settings.manifests, "A solver as it is now")
      .option("--arch NAME", options->settings.device.arch, "The device's architecture, such as gfx942 or host")
      .option("--compute-units", options->compute_units, "Its compute units", 1)
      .option("--product NAME", options->settings.device.product, "Its product name")
      .option("--driver VERSION", options->settings.device.driver, "For OpenCL, its driver (default: the DB's own)");
  declare(command, options->format);
  command.example("tunefarm db lookup db 'gemm m=512 n=512 k=64'").run([options] {
    return db_lookup_command(*options);
  });
}

}  // namespace tunefarm
