#include "cli/commands.h"
#include "cli/open_store.h"
#include "cli/options.h"
#include "coordinator/store/builds.h"

namespace tunefarm {
namespace {

struct PruneArguments {
  StoreOptions store;
  FormatOptions format;
  std::optional<std::string> older_than;
};

int prune_command(const PruneArguments& options) {
  const Millis age = options.older_than ? parse_option("--older-than", *options.older_than, parse_duration) : Millis{0};
  OpenStore store{options.store, IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const store::Pruned pruned = store::prune_objects(tx, age);
  tx.commit();
  Table table{{"objects_deleted", "bytes_freed"}};
  table.add_row({pruned.objects, pruned.bytes});
  options.format.print(table);
  return exit_done;
}

}  // namespace

void add_prune(CommandLine& command_line) {
  const auto options = std::make_shared<PruneArguments>();
  Subcommand& command = command_line.add("prune", "Delete the stored code objects that no record needs");
  command.option("--older-than", options->older_than, "Only those stored at least this long ago, such as 30d");
  options->store.declare(command);
  options->format.declare(command);
  command.example("tunefarm prune --older-than 30d").run([options] { return prune_command(*options); });
}

}  // namespace tunefarm
