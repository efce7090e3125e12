#include "cli/db/commands.h"
#include "cli/db/long_table.h"
#include "cli/db/values.h"
#include "client/db/combine.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

struct DbMergeArguments {
  std::vector<std::string> inputs;
  std::string out;
  std::optional<client::MergeRule> keep;
  FormatOptions format;
};

int db_merge_command(const DbMergeArguments& options) {
  const auto rule = options.keep.value_or(client::MergeRule::fastest);
  std::vector<std::string> columns{"kind", "key", "solver"};
  for (const std::string side : {"kept", "dropped"}) {
    add_value_columns(columns, side, options.format);
    columns.push_back(side + "_from");
  }
  LongTable table{columns, options.format};
  const auto list = [&](const client::Combined& combined, const client::Conflict& conflict) {
    std::vector<Cell> row{cell(conflict.id.kind), conflict.id.key, conflict.id.solver};
    for (const client::InputValue* offer : {&conflict.kept, &conflict.dropped}) {
      add_value_cells(row, offer->value, options.format);
      row.emplace_back(combined.inputs.at(offer->input).string());
    }
    table.add_row(std::move(row));
  };
  client::combine_databases(options.inputs, options.out, rule, list);
  table.print();
  log::info("{}", counted(table.size(), "conflict"));
  return exit_done;
}

}  // namespace

void add_db_merge(CommandLine& command_line) {
  const auto options = std::make_shared<DbMergeArguments>();
  Subcommand& command = command_line.add("db merge", "Merge databases into one, and list the conflicts");
  command.argument("FILE", options->inputs, "Files or folders, oldest first")
      .required_option("--out PATH", options->out,
                       "The file or folder to write; what it has already is the oldest input")
      .option("--keep", options->keep,
              "Which of two items for one key and solver wins: fastest (the default) or newest");
  declare(command, options->format);
  command.example("tunefarm db merge node1/ node2/ --out merged/").run([options] {
    return db_merge_command(*options);
  });
}

}  // namespace tunefarm
