#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/csv.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

struct ProblemsArguments {
  client::InputOptions input;
  FormatOptions format;
};

int problems_command(const ProblemsArguments& options) {
  Campaign campaign = options.input.outline();
  const std::vector<std::string> columns{"problem", "primitive", "weight", "tags"};
  // There may be millions, so only JSON is gathered in a table.
  Table table{columns};
  if (options.format.csv) fmt::print("{}", csv_line(columns));
  for (auto& [problem, weight, tags] : campaign.problems) {
    if (options.format.csv) {
      fmt::print("{}", csv_line(std::array{problem.key, problem.primitive, std::to_string(weight), join(tags, " ")}));
    } else if (options.format.json) {
      table.add_row({std::exchange(problem.key, {}), problem.primitive, weight, join(tags, " ")});
    } else {
      fmt::print("{}\n", problem.key);
    }
  }
  if (!table.empty()) table.print_json();
  return exit_done;
}

}  // namespace

void add_problems(CommandLine& command_line) {
  const auto options = std::make_shared<ProblemsArguments>();
  Subcommand& command = command_line.add("problems", "Print the key of each distinct problem in a file");
  command
      .argument("FILE", options->input.input, "A problem list, an application log or a campaign; - for standard input")
      .option("--problem-batch", options->input.problem_batch, "Replace every problem's batch size, and so its key", 1)
      .option("--tag TAG", options->input.selection.tags, "Only the problems with this tag");
  declare(command, options->format);
  command.example("tunefarm problems app.log").run([options] { return problems_command(*options); });
}

}  // namespace tunefarm
