#include "search/replay.h"

#include <fcntl.h>

#include "cli/commands.h"
#include "cli/options.h"

namespace tunefarm {
namespace {

struct ReplayArguments {
  std::string space;
  std::optional<std::int64_t> budget;
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> batch;
  std::vector<std::string> priors;
  std::optional<Strategy> strategy;
  std::optional<std::string> trace;
  FormatOptions format;
};

ReplayPlan plan_replay(const ReplayArguments& options, const Recording& recording) {
  ReplayPlan plan{.strategy = options.strategy.value_or(Strategy::model)};
  plan.seed = options.seed.value_or(plan.seed);
  plan.budget = options.budget.value_or(plan.budget);
  plan.batch = options.batch.value_or(plan.batch);
  if (plan.strategy != Strategy::model && !options.priors.empty()) {
    throw InputError{"--prior guides only the model strategy; leave out --prior or --strategy"};
  }
  for (const std::string& path : options.priors) {
    const Recording other{path};
    plan.priors.push_back(parse_option("--prior " + path, path, [&](auto&) { return as_prior(other, recording); }));
  }
  return plan;
}

// Before the search, so that a bad path costs no time.
Descriptor open_trace(const ReplayArguments& options) {
  std::vector<std::string> inputs = options.priors;
  inputs.push_back(options.space);
  for (const std::string& input : inputs) {
    if (std::error_code absent; fs::equivalent(input, *options.trace, absent)) {
      throw InputError{"--trace would overwrite the recording {}; name another file", input};
    }
  }
  try {
    return {*options.trace, O_WRONLY | O_CREAT | O_TRUNC, 0666};
  } catch (const Error& error) {
    throw InputError{"--trace: {}", error.what()};
  }
}

Table replay_table(const Recording& recording, const Replayed& replayed) {
  using Row = Recording::Row;
  const auto config = [](const Row* row) { return row ? Cell{row->config} : Cell{}; };
  const auto time = [](const Row* row) { return row ? Cell{row->time.count()} : Cell{}; };
  const std::int64_t failed =
      std::ranges::count_if(replayed.tried, [](const Row* row) { return row->status != Recording::Status::ok; });
  Table table{{"space", "configs", "tried", "failed", "config", "time_ms", "optimum_config", "optimum_ms", "ratio"}};
  table.add_row({recording.name(), std::ssize(recording.rows()), std::ssize(replayed.tried), failed,
                 config(replayed.best()), time(replayed.best()), config(recording.optimum()), time(recording.optimum()),
                 share_of_optimum(recording, replayed.best())});
  return table;
}

int replay_command(const ReplayArguments& options) {
  const Recording recording{options.space};
  const ReplayPlan plan = plan_replay(options, recording);
  const Descriptor trace = options.trace ? open_trace(options) : Descriptor{};
  const Replayed replayed = replay_search(recording, plan);
  if (trace.is_open()) {
    std::string lines;
    for (const Recording::Row* row : replayed.tried) lines.append(row->config).push_back('\n');
    write_all(trace.get(), lines);
  }
  options.format.print(replay_table(recording, replayed));
  return exit_done;
}

}  // namespace

void add_replay(CommandLine& command_line) {
  const auto options = std::make_shared<ReplayArguments>();
  const ReplayPlan usual;
  Subcommand& command = command_line.add("replay", "Run the farm's search on a recorded space");
  command.argument("SPACE", options->space, "A CSV, Kernel Tuner cache or T4 file, plain or gzipped")
      .option("--budget", options->budget, fmt::format("Try this many configs (default: {})", usual.budget), 1)
      .option("--seed", options->seed, fmt::format("The search's seed (default: {})", usual.seed))
      .option("--batch", options->batch, fmt::format("Propose this many at a time (default: {})", usual.batch), 1)
      .option("--prior FILE", options->priors, "Another recording of the same kernel, to guide the model")
      .option("--strategy", options->strategy, "model (the default), random or exhaustive")
      .option("--trace FILE", options->trace, "Write the configs to this file, one a line, in the order tried");
  declare(command, options->format);
  command.example("tunefarm replay a100.csv.gz --budget 50 --prior mi250x.csv.gz --trace trace.txt").run([options] {
    return replay_command(*options);
  });
}

}  // namespace tunefarm
