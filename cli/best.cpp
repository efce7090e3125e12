#include "cli/commands.h"
#include "cli/open_store.h"
#include "cli/record_table.h"
#include "cli/revalidation.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct BestArguments {
  RecordChoice records;
  FormatOptions format;
};

// Of the imports that have one problem and solver, the last is listed.
void add_imported(sql::Transaction& tx, const store::RecordScope& scope, std::vector<store::StoredRecord>& records,
                  std::vector<UntimedRecord>& untimed) {
  std::map<std::tuple<TargetId, std::string, std::string, bool>, miopen::Entry> latest;
  for (const store::Import& import : store::get_imports(tx, scope)) {
    store::for_each_imported_record(
        tx, import.id, scope.release, store::Timed::either, [&](const miopen::Entry& entry) {
          latest[{import.target, entry.problem, entry.solver, entry.found.has_value()}] = entry;
        });
  }
  const auto measured = std::ssize(records);
  while (!latest.empty()) {
    const auto node = latest.extract(latest.begin());
    const auto& [problem, solver, found, config, origin] = node.mapped();
    const TargetId target = std::get<TargetId>(node.key());
    if (!found) {
      untimed.push_back({target, problem, solver, config.value_or("")});
      continue;
    }
    records.push_back({.target = target,
                       .algorithm = std::string{name_of(found->algorithm)},
                       .record = {.problem = problem,
                                  .solver = solver,
                                  .config = config.value_or(""),
                                  .time = found->time,
                                  .workspace_bytes = found->workspace_bytes,
                                  .origin = origin}});
  }
  std::ranges::stable_sort(records.begin() + measured, records.end(), {}, [](const store::StoredRecord& each) {
    return std::tie(each.target, each.record.problem, each.record.time);
  });
}

int best_command(const BestArguments& options) {
  OpenStore store{options.records.choice.store, IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const store::RecordScope scope = options.records.scope(tx);
  std::vector<store::StoredRecord> records = store::get_records_in(tx, scope, options.records.tags);
  std::vector<UntimedRecord> untimed;
  if (options.records.tags.empty()) add_imported(tx, scope, records, untimed);
  if (records.empty() && untimed.empty())
    log::info("there are no records; `tunefarm status` lists the campaigns, and --campaign or --all chooses");
  print_records(tx, records, options.format, untimed);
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
