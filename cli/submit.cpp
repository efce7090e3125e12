#include "cli/commands.h"
#include "cli/dry_run.h"
#include "cli/options.h"
#include "cli/outcome.h"
#include "cli/progress_display.h"
#include "cli/repetition.h"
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

int submit_command(const SubmitArguments& options, const Subcommand& command) {
  ProgressDisplay display{options.timeout};
  Campaign campaign = options.input.load();
  campaign.repetition = repetition_of("submit", command.given());
  for (const auto& solver : campaign.solvers) {
    if (solver->needs_trust())
      log::info("{} is a program or has Python: its problems wait for a worker started with --allow-commands",
                solver->id);
  }
  if (options.dry_run) {
    print_forecast(campaign, client::forecast_campaign(campaign, options.store), options.format);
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
  command.example("tunefarm submit campaign.toml --wait").run([options, &command] {
    return submit_command(*options, command);
  });
}

}  // namespace tunefarm
