#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

struct ProblemsArguments {
  client::InputOptions input;
  FormatOptions format;
};

int problems_command(const ProblemsArguments& options) {
  const Campaign campaign = options.input.load();
  Table table{{"problem", "primitive", "weight", "tags"}};
  for (const auto& [problem, weight, tags] : campaign.problems) {
    table.add_row({problem.key, problem.primitive, weight, join(tags, " ")});
    if (options.format.for_people()) fmt::print("{}\n", problem.key);
  }
  if (!options.format.for_people()) options.format.print(table);
  return exit_done;
}

}  // namespace

void add_problems(CommandLine& command_line) {
  const auto options = std::make_shared<ProblemsArguments>();
  Subcommand& command = command_line.add("problems", "Print the key of each distinct problem in a file");
  command
      .argument("FILE", options->input.input, "A problem list, an application log or a campaign; - for standard input")
      .option("--problem-batch", options->input.problem_batch, "Replace every problem's batch size, and so its key", 1)
      .option("--tag TAG", options->input.selection.tags, "Only the problems with this tag; may be repeated");
  declare(command, options->format);
  command.example("tunefarm problems app.log").run([options] { return problems_command(*options); });
}

}  // namespace tunefarm
