#include "cli/commands.h"
#include "cli/dry_run.h"
#include "cli/follow.h"
#include "cli/open_store.h"
#include "cli/outcome.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct SubmitArguments {
  InputOptions input;
  StoreOptions store;
  FormatOptions format;
  bool dry_run = false;
  bool wait = false;
  std::optional<std::string> timeout;
};

int submit_command(const SubmitArguments& options) {
  const auto deadline = deadline_of(options.timeout);
  const Campaign campaign = options.input.load();
  for (const auto& solver : campaign.solvers) {
    if (solver->kind->needs_trust)
      log::info("{} is a program: its problems wait for a worker started with --allow-commands", solver->id);
  }
  if (options.dry_run) {
    dry_run(campaign, options.store, options.format);
    return exit_done;
  }
  OpenStore store{options.store, IfAbsent::create};
  const CampaignId id = [&] {
    sql::Transaction tx{store.connection()};
    const CampaignId added = store::add_campaign(tx, campaign);
    tx.commit();
    return added;
  }();
  if (!options.wait && !options.timeout) {
    Table table{{"campaign", "name", "problems"}};
    table.add_row({number_of(id), campaign.name, std::ssize(campaign.problems)});
    options.format.print(table);
    return exit_done;
  }
  log::info("enqueued campaign {} ({})", number_of(id), campaign.name);
  if (!wait_for_end(store.connection(), id, deadline)) {
    log::warn("the wait timed out; campaign {} goes on, and `tunefarm status` follows it", number_of(id));
    return exit_faults;
  }
  sql::Transaction tx{store.connection()};
  return report_outcome(tx, id, options.format);
}

}  // namespace

void add_submit(CommandLine& command_line) {
  const auto options = std::make_shared<SubmitArguments>();
  Subcommand& command = command_line.add("submit", "Enqueue a campaign");
  options->input.declare(command);
  command.flag("--wait", options->wait, "Show progress until it ends, then its records")
      .option("--timeout TIME", options->timeout, "Wait at most this long, such as 30s or 2h")
      .flag("--dry-run", options->dry_run, "Enqueue nothing; count the searches and configs, and estimate the time")
      .exclusive("--dry-run", "--wait")
      .exclusive("--dry-run", "--timeout");
  options->store.declare(command);
  options->format.declare(command);
  command.example("tunefarm submit campaign.toml --wait").run([options] { return submit_command(*options); });
}

}  // namespace tunefarm
