#include "client/compare.h"

#include <cmath>
#include <map>

#include "cli/commands.h"
#include "cli/comparison_report.h"
#include "cli/options.h"
#include "cli/progress_display.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct CompareArguments : client::CompareOptions {
  std::string max_slowdown = "5%";
  FormatOptions format;
  std::optional<Millis> timeout;
  bool allow_dropped = false;
};

// The sign is required, since 5 and 0.05 could each mean either.
double parse_percentage(std::string_view text) {
  const auto number = text.ends_with('%') ? parse_number<double>(text.substr(0, text.size() - 1)) : std::nullopt;
  if (!number || !std::isfinite(*number) || *number < 0) throw InputError{"'{}' is not a percentage such as 5%", text};
  return *number / 100;
}

int compare_command(const CompareArguments& options) {
  const ComparisonLimits limits{parse_option("--max-slowdown", options.max_slowdown, parse_percentage),
                                options.allow_dropped};
  ProgressDisplay display{options.timeout};
  if (const auto done = client::compare(options, display))
    return report_comparison(done->pairings, limits, options.format) ? exit_done : exit_faults;
  log::warn("the comparison {}", stop_requested() ? "was interrupted" : "timed out");
  return stop_requested() ? exit_interrupted : exit_faults;
}

}  // namespace

void add_compare(CommandLine& command_line) {
  const auto options = std::make_shared<CompareArguments>();
  Subcommand& command =
      command_line.add("compare", "Time today's records against a system DB's binaries; exit 1 on a regression");
  command.argument("CAMPAIGN", options->input.input, "A file as for `run`, or a stored campaign's name or number")
      .required_option("--against PATH", options->against, "The old system DB: a .tfdb file, or a folder of them")
      .option("--max-slowdown PERCENT", options->max_slowdown, "How much slower today's best may be")
      .flag("--allow-dropped", options->allow_dropped, "Pass though the DB has problems that the campaign lacks")
      .option("--problem-batch", options->input.problem_batch, "Replace every problem's batch size, as in `run`", 1)
      .option("--target TARGET", options->input.targets, "Compare only on this target")
      .option("--timeout TIME", options->timeout, parse_duration, "Fail after this long, such as 30m")
      .flag("--allow-commands", options->machine.allow_commands, "Run solvers that are programs or have Python");
  declare(command, options->machine, "Workers on the CPU (default: 1); elsewhere, compile processes");
  declare(command, options->store);
  declare(command, options->format);
  command.example("tunefarm compare campaign.toml --against shipped/ --max-slowdown 5%").run([options] {
    return compare_command(*options);
  });
}

}  // namespace tunefarm
