#include "cli/commands.h"
#include "cli/open_store.h"
#include "cli/outcome.h"
#include "cli/revalidation.h"
#include "common/log.h"

namespace tunefarm {
namespace {

struct BestArguments {
  RecordChoice records;
  FormatOptions format;
};

int best_command(const BestArguments& options) {
  OpenStore store{options.records.choice.store, IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const std::vector<store::StoredRecord> records =
      store::get_records(tx, options.records.campaign(tx), options.records.tags);
  if (records.empty())
    log::info("there are no records; `tunefarm status` lists the campaigns, and --campaign or --all chooses");
  print_records(tx, records, options.format);
  std::ignore = std::fflush(stdout);
  warn_of_stale(records);
  if (options.records.all) warn_of_withdrawn(tx);
  return exit_done;
}

}  // namespace

void add_best(CommandLine& command_line) {
  const auto options = std::make_shared<BestArguments>();
  Subcommand& command = command_line.add("best", "List a campaign's records, each problem's fastest solver first");
  options->records.declare(command);
  options->format.declare(command);
  command.example("tunefarm best --campaign resnet50 --csv").run([options] { return best_command(*options); });
}

}  // namespace tunefarm
