#include "cli/commands.h"
#include "cli/options.h"
#include "cli/record_table.h"
#include "client/results.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct BestArguments {
  RecordChoice records;
  SinceOption since;
  FormatOptions format;
};

int best_command(const BestArguments& options) {
  client::OpenStore store{options.records.choice.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  auto [records, untimed] = client::list_records(tx, options.records.scope(tx), options.records.tags);
  if (options.since.moment) {
    // Imported records have no date.
    std::erase_if(records, [&](const store::StoredRecord& each) {
      return each.record.origin == Origin::imported || !options.since.admits(each.record.measured_at);
    });
    untimed.clear();
  }
  if (records.empty() && untimed.empty())
    log::info("there are no records; `tunefarm status` lists the campaigns, and --campaign or --all chooses");
  print_records(tx, records, options.format, untimed);
  std::ignore = std::fflush(stdout);
  client::warn_of_stale(records);
  if (options.records.all) client::warn_of_withdrawn(tx);
  return exit_done;
}

}  // namespace

void add_best(CommandLine& command_line) {
  const auto options = std::make_shared<BestArguments>();
  Subcommand& command = command_line.add("best", "List a campaign's records, each problem's fastest solver first");
  declare(command, options->records);
  declare(command, options->since);
  declare(command, options->format);
  command.example("tunefarm best --campaign resnet50 --csv").run([options] { return best_command(*options); });
}

}  // namespace tunefarm
