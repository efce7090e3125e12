#include "cli/commands.h"
#include "cli/options.h"
#include "common/domain/config_text.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/results.h"

namespace tunefarm {
namespace {

struct TrialsArguments {
  CampaignChoice choice;
  SinceOption since;
  FormatOptions format;
};

Cell status_of(const store::StoredTrial& trial) { return trial.fault ? cell(*trial.fault) : Cell{"ok"}; }

// The line of a log that most likely says what went wrong.
Cell gist_of(const std::optional<std::string>& log) {
  if (!log) return {};
  const std::vector<std::string_view> lines = split(trim(*log), '\n');
  const auto error =
      std::ranges::find_if(lines, [](std::string_view line) { return line.find("error") != std::string_view::npos; });
  return shorten(error == lines.end() ? lines.front() : *error, 160);
}

Table brief_table(sql::Transaction& tx, CampaignId campaign, double since) {
  Table table{{"trial", "problem", "solver", "config", "purpose", "status", "time_ms", "log"}};
  store::for_each_trial(tx, campaign, [&](const store::StoredTrial& t) {
    if (t.stored_at < since) return;
    table.add_row({number_of(t.id), t.problem, t.solver, with_names(t.params, t.config), cell(t.purpose), status_of(t),
                   cell(t.time), gist_of(t.log)});
  });
  return table;
}

Table full_table(sql::Transaction& tx, CampaignId campaign, double since) {
  store::TargetNames name_of_target{tx};
  Table table{{"problem",       "solver",     "config",     "time_ms",   "purpose",   "status",
               "trial",         "job",        "worker",     "device",    "target",    "timing_mode",
               "samples",       "error",      "reused",     "stored_at", "registers", "shared_bytes",
               "scratch_bytes", "repeatable", "samples_ms", "log"}};
  store::for_each_trial(tx, campaign, [&](const store::StoredTrial& t) {
    if (t.stored_at < since) return;
    const auto resource = [&](auto field) { return t.resources ? Cell{std::int64_t{*t.resources.*field}} : Cell{}; };
    table.add_row({t.problem,
                   t.solver,
                   t.config,
                   cell(t.time),
                   cell(t.purpose),
                   status_of(t),
                   number_of(t.id),
                   number_of(t.job),
                   t.worker,
                   cell(t.device),
                   name_of_target(t.target),
                   cell(t.timing_mode),
                   cell(t.samples),
                   t.error ? Cell{*t.error} : Cell{},
                   std::int64_t{t.reused ? 1 : 0},
                   t.stored_at,
                   resource(&Resources::registers),
                   resource(&Resources::shared_bytes),
                   resource(&Resources::scratch_bytes),
                   t.repeatable ? Cell{std::int64_t{*t.repeatable ? 1 : 0}} : Cell{},
                   cell(t.samples_ms),
                   cell(t.log)});
  });
  return table;
}

int trials_command(const TrialsArguments& options) {
  client::OpenStore store{options.choice.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const CampaignId campaign = store::find_campaign(tx, options.choice.campaign);
  const auto table = options.format.for_people() ? brief_table : full_table;
  options.format.print(table(tx, campaign, options.since.moment.value_or(0)));
  return exit_done;
}

}  // namespace

void add_trials(CommandLine& command_line) {
  const auto options = std::make_shared<TrialsArguments>();
  Subcommand& command = command_line.add("trials", "List a campaign's trials, rejections and their logs too");
  declare(command, options->choice);
  declare(command, options->since);
  declare(command, options->format);
  command.example("tunefarm trials --csv > trials.csv").run([options] { return trials_command(*options); });
}

}  // namespace tunefarm
