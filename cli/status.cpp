#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outcome.h"
#include "cli/quarantine.h"
#include "cli/watchdog.h"
#include "client/follow.h"
#include "client/results.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/progress.h"

namespace tunefarm {
namespace {

struct StatusArguments {
  CampaignChoice choice;
  SinceOption since;
  bool json = false;
  bool watch = false;
};

Table campaign_table(sql::Transaction& tx, const std::vector<CampaignId>& campaigns) {
  Table table{{"campaign", "name", "state", "problems", "no_solver", "searches", "searches_done", "searches_failed",
               "passed", "rejected", "total", "spent_s", "waiting_for", "submitted_at", "ended_at", "failure"}};
  for (const store::Progress& p : store::progress_of_each(tx, campaigns)) {
    table.add_row({number_of(p.id), p.name, cell(p.state), p.problems, p.problems_without_solver, p.searches,
                   p.searches_done, p.searches_failed, p.passed, p.rejected, cell(p.planned), p.spent.count() / 1000,
                   p.awaited().empty() ? Cell{} : Cell{p.awaited()}, p.submitted_at, cell(p.ended_at),
                   cell(p.failure)});
  }
  return table;
}

Table campaign_summary(const std::vector<store::Progress>& progress) {
  Table table{{"campaign", "name", "state", "searches", "configs", "spent", "submitted (UTC)"}};
  const auto share = [](std::int64_t done, const std::optional<std::int64_t>& all, std::int64_t bad, const char* fate) {
    return fmt::format("{}/{}{}", done, all ? std::to_string(*all) : "?",
                       bad > 0 ? fmt::format(", {} {}", bad, fate) : "");
  };
  for (const store::Progress& p : progress) {
    const std::string awaited = p.awaited().empty() ? "" : ", waiting for " + p.awaited();
    table.add_row({number_of(p.id), p.name, fmt::format("{}{}", name_of(p.state), awaited),
                   share(p.searches_done, p.searches, p.searches_failed, "failed"),
                   share(p.passed + p.rejected, p.planned, p.rejected, "rejected"), format_duration(p.spent),
                   p.submitted_at.substr(0, 10) + " " + p.submitted_at.substr(11, 5)});
  }
  return table;
}

Table failure_table(const std::vector<store::Progress>& progress) {
  Table table{{"campaign", "reason"}};
  for (const store::Progress& p : progress) {
    if (p.failure) table.add_row({number_of(p.id), *p.failure});
  }
  return table;
}

Table worker_table(sql::Transaction& tx) {
  store::TargetNames name_of_target{tx};
  Table table{{"worker", "host", "devices", "target", "compiler", "jobs", "faults"}};
  for (const store::LiveWorker& w : store::live_workers(tx)) {
    table.add_row(
        {w.name, w.host, w.devices, w.target ? Cell{name_of_target(*w.target)} : Cell{}, w.compiler, w.jobs, w.faults});
  }
  return table;
}

Table shortfall_table(sql::Transaction& tx, const std::vector<CampaignId>& campaigns) {
  store::TargetNames name_of_target{tx};
  Table table{{"campaign", "problem", "target", "solver", "reason"}};
  for (const CampaignId id : campaigns) {
    for (const store::CampaignFailure& each : store::campaign_failures(tx, id)) {
      table.add_row({number_of(id), each.problem, name_of_target(each.target), cell(each.solver), each.reason});
    }
  }
  return table;
}

Table set_aside_table(sql::Transaction& tx, const std::vector<CampaignId>& campaigns) {
  store::TargetNames name_of_target{tx};
  Table table{{"campaign", "job", "problem", "target", "work", "failures", "reason"}};
  for (const CampaignId id : campaigns) {
    for (const store::SetAsideJob& each : store::set_aside_jobs(tx, id)) {
      table.add_row({number_of(id), number_of(each.job), each.problem, name_of_target(each.target), each.work,
                     each.failures, each.reason});
    }
  }
  return table;
}

std::vector<CampaignId> campaigns_to_show(sql::Transaction& tx, const StatusArguments& options) {
  if (options.choice.campaign) return {store::find_campaign(tx, options.choice.campaign)};
  return options.since.moment ? store::campaigns_since(tx, *options.since.moment) : store::recent_campaigns(tx);
}

void print_status_json(sql::Transaction& tx, const std::vector<CampaignId>& campaigns) {
  const char* separator = "{";
  for (const auto& [name, table] : {std::pair{"campaigns", campaign_table(tx, campaigns)},
                                    {"workers", worker_table(tx)},
                                    {"quarantines", quarantine_table(tx)},
                                    {"set_aside", set_aside_table(tx, campaigns)},
                                    {"shortfalls", shortfall_table(tx, campaigns)}}) {
    fmt::print("{}\"{}\": ", std::exchange(separator, ", "), name);
    table.print_json();
  }
  fmt::print("}}\n");
}

std::string status_text(sql::Transaction& tx, const std::vector<CampaignId>& campaigns) {
  const std::optional<Terminal> terminal = terminal_of(stdout);
  const auto section = [&](std::string_view title, const Table& table) {
    return table.empty() ? "" : fmt::format("\n{}:\n{}", title, table.text(terminal));
  };
  const std::vector<store::Progress> progress = store::progress_of_each(tx, campaigns);
  const Table workers = worker_table(tx);
  return fmt::format("{}{}\n{}{}{}", campaign_summary(progress).text(terminal),
                     section("Failed", failure_table(progress)),
                     workers.empty() ? "No worker is connected.\n" : workers.text(terminal),
                     section("Quarantined, until `tunefarm quarantine --lift WORKER`", quarantine_table(tx)),
                     section("Set aside, until `tunefarm retry CAMPAIGN`", set_aside_table(tx, campaigns)));
}

// Ends with Ctrl-C, or when its output cannot be written.
void watch_status(sql::Connection& connection, const StatusArguments& options) {
  catch_stop_signals();
  const auto show = [&] {
    sql::Transaction tx{connection};
    const std::vector<CampaignId> campaigns = campaigns_to_show(tx, options);
    if (options.json) {
      print_status_json(tx, campaigns);
    } else {
      const std::string text = status_text(tx, campaigns);
      const std::optional<Terminal> terminal = terminal_of(stdout);
      fmt::print("{}", terminal ? terminal->screen(text) : text + "\n");
    }
    return std::fflush(stdout) != 0;
  };
  Watchdog watchdog;
  client::watch_store(connection, std::chrono::seconds{2}, show, [&] {
    watchdog.reassure();
    return stop_requested();
  });
}

void print_status(sql::Connection& connection, const StatusArguments& options) {
  sql::Transaction tx{connection};
  const std::vector<CampaignId> campaigns = campaigns_to_show(tx, options);
  if (options.json) return print_status_json(tx, campaigns);
  fmt::print("{}", status_text(tx, campaigns));
  std::ignore = std::fflush(stdout);
  if (!campaigns.empty()) log_shortfalls(tx, campaigns.back());
  client::warn_of_stale(tx);
}

}  // namespace

void add_status(CommandLine& command_line) {
  const auto options = std::make_shared<StatusArguments>();
  Subcommand& command = command_line.add("status", "Show recent campaigns, live workers, and why searches failed");
  command.flag("--watch", options->watch, "Show it again every 2 s, until Ctrl-C")
      .option("--campaign NAME", options->choice.campaign, "Only the campaign with this name or number");
  declare(command, options->since);
  command.exclusive("--campaign", "--since");
  declare(command, options->choice.store);
  command.flag("--json", options->json, "Print JSON, with every count")
      .example("tunefarm status --watch")
      .run([options] {
        client::OpenStore store{options->choice.store, client::IfAbsent::refuse};
        (options->watch ? watch_status : print_status)(store.connection(), *options);
        return exit_done;
      });
}

}  // namespace tunefarm
