#include "cli/commands.h"
#include "cli/open_store.h"
#include "cli/outcome.h"
#include "common/log.h"

namespace tunefarm {
namespace {

struct Options {
  RecordChoice records;
  FormatOptions format;
};

int run(const Options& options) {
  OpenStore store{options.records.choice.store, IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const std::vector<store::StoredRecord> records = store::get_records(tx, options.records.campaign(tx));
  if (records.empty()) log::info("there are no records; `tunefarm status` shows how far the campaign is");
  print_records(tx, records, options.format);
  return exit_done;
}

}  // namespace

void add_best(CommandLine& command_line) {
  const auto options = std::make_shared<Options>();
  Subcommand& command = command_line.add("best", "List a campaign's records, each problem's fastest solver first");
  options->records.declare(command);
  options->format.declare(command);
  command.example("tunefarm best --campaign resnet50 --csv").run([options] { return run(*options); });
}

}  // namespace tunefarm
