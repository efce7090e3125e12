#include "cli/commands.h"
#include "cli/open_store.h"
#include "cli/outcome.h"
#include "cli/revalidation.h"
#include "coordinator/store/progress.h"

namespace tunefarm {
namespace {

struct StatusArguments {
  CampaignChoice choice;
  bool json = false;
};

Table campaign_table(sql::Transaction& tx, const std::vector<CampaignId>& campaigns) {
  Table table{{"campaign", "name", "state", "problems", "no_solver", "searches", "searches_done", "searches_failed",
               "passed", "rejected", "total", "spent_s", "waiting_for"}};
  for (const CampaignId id : campaigns) {
    const store::Progress p = store::get_progress(tx, id);
    table.add_row({number_of(id), p.name, cell(p.state), p.problems, p.problems_without_solver, p.searches,
                   p.searches_done, p.searches_failed, p.passed, p.rejected, cell(p.planned), p.spent.count() / 1000,
                   p.awaited_worker().empty() ? Cell{} : Cell{p.awaited_worker()}});
  }
  return table;
}

Table worker_table(sql::Transaction& tx) {
  TargetNames name_of_target{tx};
  Table table{{"worker", "host", "devices", "target", "compiler", "jobs"}};
  for (const store::LiveWorker& w : store::live_workers(tx)) {
    table.add_row({w.name, w.host, w.devices, w.target ? Cell{name_of_target(*w.target)} : Cell{}, w.compiler, w.jobs});
  }
  return table;
}

Table shortfall_table(sql::Transaction& tx, const std::vector<CampaignId>& campaigns) {
  TargetNames name_of_target{tx};
  Table table{{"campaign", "problem", "target", "solver", "reason"}};
  for (const CampaignId id : campaigns) {
    for (const store::Shortfall& each : store::shortfalls(tx, id)) {
      table.add_row({number_of(id), each.problem, name_of_target(each.target), cell(each.solver), each.reason});
    }
  }
  return table;
}

Table set_aside_table(sql::Transaction& tx, const std::vector<CampaignId>& campaigns) {
  TargetNames name_of_target{tx};
  Table table{{"campaign", "job", "problem", "target", "work", "failures", "reason"}};
  for (const CampaignId id : campaigns) {
    for (const store::SetAsideJob& each : store::set_aside_jobs(tx, id)) {
      table.add_row({number_of(id), number_of(each.job), each.problem, name_of_target(each.target), each.work,
                     each.failures, each.reason});
    }
  }
  return table;
}

int status_command(const StatusArguments& options) {
  OpenStore store{options.choice.store, IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const std::vector<CampaignId> campaigns = options.choice.campaign
                                                ? std::vector{store::find_campaign(tx, options.choice.campaign)}
                                                : store::recent_campaigns(tx);
  const Table workers = worker_table(tx);
  const Table quarantines = quarantine_table(tx);
  const Table set_aside = set_aside_table(tx, campaigns);
  if (options.json) {
    fmt::print("{{\"campaigns\": ");
    campaign_table(tx, campaigns).print_json();
    fmt::print(", \"workers\": ");
    workers.print_json();
    fmt::print(", \"quarantines\": ");
    quarantines.print_json();
    fmt::print(", \"set_aside\": ");
    set_aside.print_json();
    fmt::print(", \"shortfalls\": ");
    shortfall_table(tx, campaigns).print_json();
    fmt::print("}}\n");
    return exit_done;
  }
  campaign_table(tx, campaigns).print_text();
  fmt::print("\n{}", workers.empty() ? "No worker is connected.\n" : "");
  if (!workers.empty()) workers.print_text();
  if (!quarantines.empty()) {
    fmt::print("\nQuarantined, until `tunefarm quarantine --lift WORKER`:\n");
    quarantines.print_text();
  }
  if (!set_aside.empty()) {
    fmt::print("\nSet aside, until `tunefarm retry CAMPAIGN`:\n");
    set_aside.print_text();
  }
  std::ignore = std::fflush(stdout);
  if (!campaigns.empty()) log_shortfalls(tx, campaigns.back());
  warn_of_stale(tx);
  return exit_done;
}

}  // namespace

void add_status(CommandLine& command_line) {
  const auto options = std::make_shared<StatusArguments>();
  Subcommand& command = command_line.add("status", "Show recent campaigns, live workers, and why searches failed");
  options->choice.declare(command);
  command.flag("--json", options->json, "Print JSON").example("tunefarm status").run([options] {
    return status_command(*options);
  });
}

}  // namespace tunefarm
