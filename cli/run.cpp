#include "cli/commands.h"
#include "cli/dashboard_option.h"
#include "cli/follow.h"
#include "cli/miopen_export.h"
#include "cli/native_export.h"
#include "cli/open_store.h"
#include "cli/out_folder.h"
#include "cli/outcome.h"
#include "cli/resumption.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct RunArguments {
  InputOptions input;
  BackendOptions backend;
  StoreOptions store;
  FormatOptions format;
  DashboardOption dashboard;
  std::optional<std::string> out;
  std::optional<std::int64_t> workers;
  bool allow_commands = false;
  ExportOptions how;
  bool verbose = false;
};

int run_command(const RunArguments& options) {
  options.dashboard.check();
  const Campaign campaign = options.input.load(options.backend.asks_for_miopen());
  for (const auto& solver : campaign.solvers) check_trusted(*solver, options.allow_commands);
  LocalPlan plan = plan_local_run(campaign, options.backend.choose(campaign.targets), options.workers);
  if (options.allow_commands) plan.worker_arguments.emplace_back("--allow-commands");
  if (!options.out && (options.how.base || options.how.base_name))
    throw InputError{"--base and --base-name need --out"};
  std::optional<ExportRequest> request;
  if (options.out) request = options.how.prepare(*options.out);
  if (request) {
    check_native_folder(request->folder, campaign);
    check_miopen_export(*request, plan.targets);
  }
  OpenStore store{options.store, IfAbsent::create};
  take_store_for_local_run(store.connection());
  const auto dashboard = options.dashboard.start(store.url());
  catch_stop_signals();
  const CampaignId id = resume_or_add(store.connection(), campaign, plan.identity);
  if (!work_until_ended(store.connection(), id, plan, options.verbose)) {
    log::info("interrupted; what was measured is stored, and the same command resumes");
    return exit_interrupted;
  }
  sql::Transaction tx{store.connection()};
  const int status = report_outcome(tx, id, options.format);
  if (!request) return status;
  request->scope.campaign = id;
  const std::vector<fs::path> files = export_results(tx, *request);
  for (const fs::path& file : files) log::info("wrote {}", file.string());
  if (files.empty()) log::warn("nothing was exported to {}", request->folder.string());
  return files.empty() ? exit_faults : status;
}

}  // namespace

void add_run(CommandLine& command_line) {
  const auto options = std::make_shared<RunArguments>();
  Subcommand& command = command_line.add("run", "Tune on this machine; running it again resumes");
  options->input.declare(command);
  command.option("--out DIR", options->out, "Export the system DB, or the compiled code, into this folder")
      .option("--workers", options->workers, "Workers on the CPU; on other back ends, compile processes", 1)
      .flag("--allow-commands", options->allow_commands, "Run solvers that are programs")
      .flag("--verbose", options->verbose, "Show the coordinator's and the workers' logs");
  options->dashboard.declare(command);
  options->how.declare(command);
  options->backend.declare(command);
  options->store.declare(command);
  options->format.declare(command);
  command.example("tunefarm run app.log --max-configs 50 --out db")
      .example("tunefarm run app.log --backend miopen --base /opt/rocm/share/miopen/db --out db")
      .example("tunefarm run app.log --compile-only --backend hip --target gfx90a")
      .run([options] { return run_command(*options); });
}

}  // namespace tunefarm
