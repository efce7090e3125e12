#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outcome.h"
#include "cli/progress_display.h"
#include "client/forecast.h"
#include "client/run.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

struct SubmitArguments {
  client::InputOptions input;
  client::StoreOptions store;
  FormatOptions format;
  bool dry_run = false;
  bool wait = false;
  std::optional<Millis> timeout;
};

std::string basis_of(const client::Forecast& forecast) {
  std::string assumption = fmt::format("an assumed {:g} s for each config", client::assumed_config_cost.count() / 1000);
  if (forecast.searches_with_history == 0) return assumption;
  if (forecast.searches_with_history == forecast.searches) return "the store's history";
  return fmt::format("the store's history for {}, and {} of the rest",
                     counted(forecast.searches_with_history, "search", "searches"), assumption);
}

void dry_run(const Campaign& campaign, const client::StoreOptions& store, const FormatOptions& format) {
  const client::Forecast forecast = client::forecast_campaign(campaign, store);
  const std::string targets = join(forecast.targets, "; ");
  const std::string why_fewer = join(std::vector(forecast.why_fewer.begin(), forecast.why_fewer.end()), "; ");
  if (format.for_people()) {
    const std::int64_t unsolved = forecast.problems_without_solver;
    fmt::print("targets      {}\nproblems     {}{}\nsearches     {}\n", targets, campaign.problems.size(),
               unsolved > 0 ? fmt::format(" ({} with no solver on a target)", unsolved) : "", forecast.searches);
    fmt::print("configs      {}\n", why_fewer.empty() ? std::to_string(forecast.configs)
                                                      : fmt::format("at most {} ({})", forecast.configs, why_fewer));
    fmt::print("device time  {} {}, from {}\n", why_fewer.empty() ? "about" : "up to about",
               format_duration(forecast.time), basis_of(forecast));
    return;
  }
  Table table{{"name", "targets", "problems", "problems_without_solver", "searches", "configs", "upper_bound_because",
               "device_seconds", "searches_with_history", "basis"}};
  table.add_row({campaign.name, targets, std::ssize(campaign.problems), forecast.problems_without_solver,
                 forecast.searches, forecast.configs, why_fewer.empty() ? Cell{} : Cell{why_fewer},
                 forecast.time.count() / 1000, forecast.searches_with_history, basis_of(forecast)});
  format.print(table);
}

int submit_command(const SubmitArguments& options) {
  ProgressDisplay display{options.timeout};
  const Campaign campaign = options.input.load();
  for (const auto& solver : campaign.solvers) {
    if (solver->needs_trust())
      log::info("{} is a program or has Python: its problems wait for a worker started with --allow-commands",
                solver->id);
  }
  if (options.dry_run) {
    dry_run(campaign, options.store, options.format);
    return exit_done;
  }
  client::OpenStore store{options.store, client::IfAbsent::create};
  const CampaignId id = client::submit(store.connection(), campaign);
  if (!options.wait && !options.timeout) {
    Table table{{"campaign", "name", "problems"}};
    table.add_row({number_of(id), campaign.name, std::ssize(campaign.problems)});
    options.format.print(table);
    return exit_done;
  }
  log::info("enqueued campaign {} ({})", number_of(id), campaign.name);
  if (!client::wait_for_end(store.connection(), id, display)) {
    log::warn("the wait {}; campaign {} goes on, and `tunefarm status` follows it",
              stop_requested() ? "was interrupted" : "timed out", number_of(id));
    return stop_requested() ? exit_interrupted : exit_faults;
  }
  return report_outcome(store.connection(), id, options.format);
}

}  // namespace

void add_submit(CommandLine& command_line) {
  const auto options = std::make_shared<SubmitArguments>();
  Subcommand& command = command_line.add("submit", "Enqueue a campaign");
  declare(command, options->input);
  command.flag("--wait", options->wait, "Show progress until it ends, then its records")
      .option("--timeout TIME", options->timeout, parse_duration, "Wait at most this long, such as 30s or 2h")
      .flag("--dry-run", options->dry_run, "Enqueue nothing; count the searches and configs, and estimate the time")
      .exclusive("--dry-run", "--wait")
      .exclusive("--dry-run", "--timeout");
  declare(command, options->store);
  declare(command, options->format);
  command.example("tunefarm submit campaign.toml --wait").run([options] { return submit_command(*options); });
}

}  // namespace tunefarm
