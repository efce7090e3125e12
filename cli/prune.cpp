#include "cli/commands.h"
#include "cli/options.h"
#include "coordinator/store/builds.h"
#include "coordinator/store/pruning.h"

namespace tunefarm {
namespace {

struct PruneArguments {
  client::StoreOptions store;
  FormatOptions format;
  std::optional<Millis> older_than;
  bool trials = false;
};

int prune_command(const PruneArguments& options) {
  if (options.trials && !options.older_than)
    throw InputError{"--trials needs --older-than, such as 90d: a deleted trial is gone for good"};
  const Millis age = options.older_than.value_or(Millis{0});
  client::OpenStore store{options.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const std::int64_t trials = options.trials ? store::prune_trials(tx, age) : 0;
  const store::Pruned pruned = store::prune_objects(tx, age);
  tx.commit();
  Table table{{"objects_deleted", "bytes_freed", "trials_deleted"}};
  table.add_row({pruned.objects, pruned.bytes, trials});
  options.format.print(table);
  return exit_done;
}

}  // namespace

void add_prune(CommandLine& command_line) {
  const auto options = std::make_shared<PruneArguments>();
  Subcommand& command =
      command_line.add("prune", "Delete the stored code objects, and old trials, that no record needs");
  command
      .option("--older-than TIME", options->older_than, parse_duration,
              "Only those stored at least this long ago, such as 30d")
      .flag("--trials", options->trials, "Also the trials of campaigns that ended that long ago");
  declare(command, options->store);
  declare(command, options->format);
  command.example("tunefarm prune --older-than 30d").example("tunefarm prune --trials --older-than 90d").run([options] {
    return prune_command(*options);
  });
}

}  // namespace tunefarm
