#include "cli/commands.h"
#include "cli/options.h"
#include "cli/progress_display.h"
#include "client/models.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct ModelArguments {
  CampaignChoice choice;
  bool all = false;
  std::optional<std::string> out;
  std::optional<std::int64_t> portfolio;
  std::optional<std::int64_t> shapes;
  std::optional<Millis> timeout;
  client::MachineOptions machine;
  FormatOptions format;
};

ModelLimits limits_of(const ModelArguments& options) {
  ModelLimits limits;
  if (options.portfolio) limits.portfolio = static_cast<std::size_t>(*options.portfolio);
  if (options.shapes) limits.shapes = static_cast<std::size_t>(*options.shapes);
  if (limits.portfolio > most_model_curves) throw InputError{"--portfolio may be at most {}", most_model_curves};
  if (limits.shapes > most_model_shapes) throw InputError{"--shapes may be at most {}", most_model_shapes};
  return limits;
}

struct ModelReport {
  Table scores{{"solver", "method", "chosen", "speed", "worst_speed", "time_error", "held_out", "portfolio", "target"}};
  Table predictions{
      {"problem", "solver", "method", "chosen", "config", "predicted_ms", "measured_ms", "best_ms", "speed", "target"}};

  void add(const client::Models::Fitted& fitted) {
    const std::string& solver = fitted.solver;
    const std::string target = fitted.target.describe();
    const TrainedModel& trained = fitted.trained;
    const auto chosen = [&](GuessMethod method) { return Cell{method == trained.model.method ? "yes" : "no"}; };
    for (const MethodScore& score : trained.scores) {
      scores.add_row({solver, cell(score.method), chosen(score.method), score.speed, score.worst_speed,
                      score.time_error, fitted.shapes,
                      score.method == GuessMethod::cost_model ? Cell{std::ssize(trained.model.curves)} : Cell{},
                      target});
    }
    for (const auto& [problem, method, choice, measured, best, speed] : trained.held_out) {
      predictions.add_row({problem, solver, cell(method), chosen(method), choice ? Cell{choice->config} : Cell{},
                           choice ? Cell{choice->time.count()} : Cell{}, cell(measured), best.count(), speed, target});
    }
  }
};

int model_command(const ModelArguments& options) {
  const ModelLimits limits = limits_of(options);
  ProgressDisplay display{options.timeout};
  client::OpenStore store{options.choice.store, client::IfAbsent::refuse};
  if (options.out) client::prepare_out_folder(*options.out);
  sql::Connection& connection = store.connection();
  const CampaignId campaign = [&] {
    sql::Transaction tx{connection};
    return store::find_campaign(tx, options.choice.campaign);
  }();
  const std::optional<client::Models> models =
      client::make_models(connection, campaign, options.all, limits, options.machine, display);
  if (!models) {
    log::warn("{}; what was measured is stored, and the same command resumes",
              stop_requested() ? "interrupted" : "timed out");
    return stop_requested() ? exit_interrupted : exit_faults;
  }
  ModelReport report;
  for (const client::Models::Fitted& fitted : models->fitted) report.add(fitted);
  if (report.scores.empty()) return exit_faults;
  options.format.print(report.scores);
  if (options.out) {
    sql::Transaction tx{connection};
    std::vector<fs::path> files = client::export_results(
        tx, {.scope = models->scope, .folder = *options.out, .format = client::ExportFormat::native});
    replace_file(files.emplace_back(fs::path{*options.out} / "predictions.csv"), report.predictions.csv());
    std::ignore = std::fflush(stdout);
    for (const fs::path& file : files) log::info("wrote {}", file.string());
  }
  return models->is_complete ? exit_done : exit_faults;
}

}  // namespace

void add_model(CommandLine& command_line) {
  const auto options = std::make_shared<ModelArguments>();
  Subcommand& command = command_line.add("model", "Learn from the tuned shapes what to run for other shapes");
  command.flag("--all", options->all, "Use the current records of every campaign")
      .option("--out DIR", options->out, "Write the system DB, and the held-out predictions as CSV, into this folder")
      .option("--portfolio", options->portfolio, "The most configs to model for each solver (default: 8)", 1)
      .option("--shapes", options->shapes, "The most shapes to measure them on (default: 64)", fewest_model_shapes)
      .option("--timeout TIME", options->timeout, parse_duration, "Stop after this long, such as 30m")
      .flag("--allow-commands", options->machine.allow_commands, "Run solvers that have Python");
  declare(command, options->choice);
  declare(command, options->machine, "Workers on the CPU (default: 1); elsewhere, compile processes");
  declare(command, options->format);
  command.exclusive("--all", "--campaign").example("tunefarm model --all --out db").run([options] {
    return model_command(*options);
  });
}

}  // namespace tunefarm
