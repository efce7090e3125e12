#include "cli/commands.h"
#include "cli/model_measuring.h"
#include "cli/open_store.h"
#include "cli/options.h"
#include "cli/out_folder.h"
#include "client/modelling.h"
#include "common/base/log.h"
#include "common/base/process.h"

namespace tunefarm {
namespace {

struct ModelArguments {
  CampaignChoice choice;
  bool all = false;
  std::optional<std::string> out;
  std::optional<std::int64_t> portfolio;
  std::optional<std::int64_t> shapes;
  std::optional<std::string> timeout;
  MeasuringOptions measuring;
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

  void add(const ModelSubject& subject, const TrainedModel& trained) {
    const std::string& solver = subject.source().solver->id;
    const std::string target = subject.target().describe();
    const auto chosen = [&](GuessMethod method) { return Cell{method == trained.model.method ? "yes" : "no"}; };
    for (const MethodScore& score : trained.scores) {
      scores.add_row({solver, cell(score.method), chosen(score.method), score.speed, score.worst_speed,
                      score.time_error, std::ssize(subject.plan().wanted),
                      score.method == GuessMethod::cost_model ? Cell{std::ssize(trained.model.curves)} : Cell{},
                      target});
    }
    for (const auto& [problem, method, choice, measured, best, speed] : trained.held_out) {
      predictions.add_row({problem, solver, cell(method), chosen(method), choice ? Cell{choice->config} : Cell{},
                           choice ? Cell{choice->time.count()} : Cell{}, cell(measured), best.count(), speed, target});
    }
  }
};

// False if one could not be fitted.
bool train_all(sql::Connection& connection, std::vector<ModelSubject>& subjects, ModelReport& report) {
  bool complete = true;
  sql::Transaction tx{connection};
  for (ModelSubject& subject : subjects) {
    subject.refresh(tx);
    if (const std::size_t lacking = subject.missing().configs.size(); lacking > 0) {
      log::warn("no model of {} for {}: {} could not be measured; it takes such a device, with {}",
                subject.source().solver->id, subject.target().describe(),
                counted(static_cast<long long>(lacking), "shape"), subject.source().toolchain.compiler);
      complete = false;
    } else {
      report.add(subject, subject.train(tx));
    }
  }
  tx.commit();
  return complete;
}

int model_command(const ModelArguments& options) {
  const ModelLimits limits = limits_of(options);
  const auto deadline = deadline_of(options.timeout);
  OpenStore store{options.choice.store, IfAbsent::refuse};
  if (options.out) prepare_out_folder(*options.out);
  sql::Connection& connection = store.connection();
  store::RecordScope scope;
  CampaignSettings settings;
  std::vector<ModelSubject> subjects;
  {
    sql::Transaction tx{connection};
    const CampaignId campaign = store::find_campaign(tx, options.choice.campaign);
    if (!options.all) scope.campaign = campaign;
    settings = store::get_settings(tx, campaign);
    subjects = model_subjects(tx, store::get_records(tx, scope.campaign), limits);
  }
  if (subjects.empty()) {
    log::warn("no model was made: tune at least {} shapes with a solver{}", fewest_model_shapes,
              options.all ? "" : ", or give --all to use every campaign's");
    return exit_faults;
  }
  const std::string name = scope.campaign ? fmt::format("model {}", number_of(*scope.campaign)) : "model all";
  if (!measure_for_models(connection, subjects, name, settings, options.measuring, deadline)) {
    log::warn("{}; what was measured is stored, and the same command resumes",
              stop_requested() ? "interrupted" : "timed out");
    return stop_requested() ? exit_interrupted : exit_faults;
  }
  ModelReport report;
  const bool complete = train_all(connection, subjects, report);
  options.format.print(report.scores);
  if (options.out && !report.scores.empty()) {
    sql::Transaction tx{connection};
    std::vector<fs::path> files =
        export_results(tx, {.scope = scope, .folder = *options.out, .format = ExportFormat::native});
    write_csv(report.predictions, files.emplace_back(fs::path{*options.out} / "predictions.csv"));
    std::ignore = std::fflush(stdout);
    for (const fs::path& file : files) log::info("wrote {}", file.string());
  }
  return complete ? exit_done : exit_faults;
}

}  // namespace

void add_model(CommandLine& command_line) {
  const auto options = std::make_shared<ModelArguments>();
  Subcommand& command = command_line.add("model", "Learn from the tuned shapes what to run for other shapes");
  command.flag("--all", options->all, "Use the current records of every campaign")
      .option("--out DIR", options->out, "Write the system DB, and the held-out predictions as CSV, into this folder")
      .option("--portfolio", options->portfolio, "The most configs to model for each solver (default: 8)", 1)
      .option("--shapes", options->shapes, "The most shapes to measure them on (default: 64)", fewest_model_shapes)
      .option("--timeout TIME", options->timeout, "Stop after this long, such as 30m")
      .option("--workers", options->measuring.workers, "Workers on the CPU (default: 1); elsewhere, compile processes",
              1)
      .flag("--verbose", options->measuring.verbose, "Show the coordinator's and the workers' logs");
  options->choice.declare(command);
  options->measuring.backend.declare(command);
  options->format.declare(command);
  command.exclusive("--all", "--campaign").example("tunefarm model --all --out db").run([options] {
    return model_command(*options);
  });
}

}  // namespace tunefarm
