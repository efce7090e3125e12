#include "client/run.h"

#include "cli/commands.h"
#include "cli/dashboard_option.h"
#include "cli/dry_run.h"
#include "cli/options.h"
#include "cli/outcome.h"
#include "cli/progress_display.h"
#include "cli/repetition.h"
#include "client/pilot.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct RunArguments : client::RunOptions {
  client::InputOptions input;
  FormatOptions format;
  DashboardOption dashboard;
  bool dry_run = false;
};

int tune(Campaign campaign, const RunArguments& options, ProgressDisplay& display) {
  client::Run run{std::move(campaign), options};
  const auto dashboard = options.dashboard.start(run.store().url(), dashboard_reopener(options.store));
  const bool has_ended = run.work(display);
  if (dashboard) dashboard->say_farewell();
  if (!has_ended) {
    log::info("interrupted; what was measured is stored, and the same command resumes");
    return exit_interrupted;
  }
  const int status = report_outcome(run.store().connection(), run.campaign(), options.format);
  if (!options.out) return status;
  const std::vector<fs::path> files = run.export_records();
  for (const fs::path& file : files) log::info("wrote {}", file.string());
  if (files.empty()) log::warn("nothing was exported to {}", *options.out);
  return files.empty() ? exit_faults : status;
}

void log_time_use(Millis whole, const worker::TimeUse& use) {
  const auto seconds = [](Millis time) { return std::max(0.0, time.count() / 1e3); };
  log::info(
      "took {:.1f} s: {:.1f} s compiling, {:.1f} s running kernels, {:.1f} s preparing and checking, {:.1f} s waiting "
      "for work, {:.1f} s starting and finishing",
      seconds(whole), seconds(use.compiling), seconds(use.running), seconds(use.checking), seconds(use.waiting),
      seconds(whole - use.compiling - use.running - use.checking - use.waiting));
}

int dry_run(const Campaign& campaign, const RunArguments& options) {
  ProgressDisplay display{client::longest_pilot};
  const client::ThisMachine machine{options.machine, display};
  const client::Forecast forecast = client::forecast_campaign(campaign, options.store, &machine);
  if (stop_requested()) return exit_interrupted;
  print_forecast(campaign, forecast, options.format);
  return exit_done;
}

int run_command(const RunArguments& options, const Subcommand& command) {
  const Clock::time_point start = Clock::now();
  options.dashboard.check();
  Campaign campaign = options.input.load(options.machine.backend.asks_for_miopen());
  if (options.dry_run) return dry_run(campaign, options);
  campaign.repetition = repetition_of("run", command.given());
  ProgressDisplay display;
  const int status = tune(std::move(campaign), options, display);
  if (display.time_use && status != exit_interrupted) log_time_use(Clock::now() - start, *display.time_use);
  return status;
}

}  // namespace

void add_run(CommandLine& command_line) {
  const auto options = std::make_shared<RunArguments>();
  Subcommand& command = command_line.add("run", "Tune on this machine; running it again resumes");
  declare(command, options->input);
  command.option("--out DIR", options->out, "Export the system DB, or the compiled code, into this folder")
      .flag("--allow-commands", options->machine.allow_commands, "Run solvers that are programs or have Python")
      .flag("--dry-run", options->dry_run, "Store nothing; count the searches and configs, and estimate the time");
  options->dashboard.declare(command);
  declare(command, options->how);
  declare(command, options->machine,
          "Workers on the CPU (default: one a core, up to 8); on other back ends, compile processes");
  declare(command, options->store);
  declare(command, options->format);
  command.example("tunefarm run app.log --max-configs 50 --out db")
      .example("tunefarm run app.log --backend miopen --base /opt/rocm/share/miopen/db --out db")
      .example("tunefarm run app.log --compile-only --backend hip --target gfx90a")
      .run([options, &command] { return run_command(*options, command); });
}

}  // namespace tunefarm
