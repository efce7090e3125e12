#include "cli/quarantine.h"

#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/log.h"
#include "coordinator/store/quarantine.h"

namespace tunefarm {
namespace {

struct QuarantineArguments {
  client::StoreOptions store;
  FormatOptions format;
  std::optional<std::string> lift;
};

int quarantine_command(const QuarantineArguments& options) {
  client::OpenStore store{options.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  if (!options.lift) {
    options.format.print(quarantine_table(tx));
    return exit_done;
  }
  const std::int64_t lifted = store::lift_quarantine(tx, *options.lift);
  if (lifted == 0) {
    throw InputError{"no quarantined worker has the name or number '{}'; `tunefarm quarantine` lists them",
                     *options.lift};
  }
  tx.commit();
  log::info("lifted {}", counted(lifted, "quarantine"));
  return exit_done;
}

}  // namespace

Table quarantine_table(sql::Transaction& tx) {
  Table table{{"number", "worker", "host", "since", "voided_trials", "reason"}};
  for (const store::Quarantine& each : store::quarantines(tx)) {
    table.add_row({number_of(each.worker), each.name, each.host, each.since, each.voided, each.reason});
  }
  return table;
}

void add_quarantine(CommandLine& command_line) {
  const auto options = std::make_shared<QuarantineArguments>();
  Subcommand& command =
      command_line.add("quarantine", "List the workers whose results are not believed, or let one back");
  command.option("--lift WORKER", options->lift, "Give jobs to the worker with this name or number again");
  declare(command, options->store);
  declare(command, options->format);
  command.example("tunefarm quarantine --lift node17").run([options] { return quarantine_command(*options); });
}

}  // namespace tunefarm
