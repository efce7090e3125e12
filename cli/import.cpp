#include "client/import.h"

#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct ImportArguments {
  std::vector<std::string> paths;
  std::optional<std::string> name;
  std::optional<std::string> target;
  bool retune = false;
  std::optional<Millis> budget;
  client::StoreOptions store;
  FormatOptions format;
};

std::optional<Target> imported_target(const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  Target target =
      parse_option("--target", *text, [](const std::string& name) { return miopen::for_miopen(named_target(name)); });
  if (text->find(":xnack+") != std::string::npos) target.arch += ":xnack+";
  return target;
}

int import_command(const ImportArguments& options) {
  if (options.budget && !options.retune) throw InputError{"--budget is for --retune"};
  const std::vector<client::ImportSource> sources =
      client::find_import_sources(options.paths, imported_target(options.target));
  const std::string name = options.name.value_or(fs::canonical(options.paths.front()).filename());
  client::OpenStore store{options.store, client::IfAbsent::create};
  sql::Transaction tx{store.connection()};
  Table table = options.retune ? Table{{"campaign", "name", "target", "problems"}}
                               : Table{{"campaign", "name", "target", "records", "kernels"}};
  if (options.retune) {
    for (const auto& [campaign, pattern, problems] : client::enqueue_retuning(tx, name, sources, options.budget))
      table.add_row({number_of(campaign), name, pattern, problems});
  } else {
    for (const auto& [campaign, target, records, kernels] : client::import_records(tx, name, sources))
      table.add_row({number_of(campaign), name, target.describe(), records, kernels});
  }
  tx.commit();
  options.format.print(table);
  return exit_done;
}

}  // namespace

void add_import(CommandLine& command_line) {
  const auto options = std::make_shared<ImportArguments>();
  Subcommand& command = command_line.add("import", "Bring MIOpen's database files into the store");
  command.argument("FILE", options->paths, "Find-dbs, perf-dbs and kernel dbs, or folders of them")
      .option("--name NAME", options->name, "The name of the campaign that this makes (default: the first file's)")
      .option("--target TARGET", options->target, "Such as gfx90a:104, if the files' names do not tell")
      .flag("--retune", options->retune, "Enqueue their problems for MIOpen workers, in place of storing their records")
      .option("--budget TIME", options->budget, parse_duration,
              "Workers' time for each campaign of --retune, such as 12h");
  declare(command, options->store);
  declare(command, options->format);
  command.example("tunefarm import /opt/rocm/share/miopen/db/gfx90a68.* --name amd").run([options] {
    return import_command(*options);
  });
}

}  // namespace tunefarm
