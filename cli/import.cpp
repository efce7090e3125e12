#include "cli/commands.h"
#include "cli/import_sources.h"
#include "cli/open_store.h"
#include "cli/options.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct ImportArguments {
  std::vector<std::string> paths;
  std::optional<std::string> name;
  std::optional<std::string> target;
  bool retune = false;
  std::optional<std::string> budget;
  StoreOptions store;
  FormatOptions format;
};

std::optional<Target> imported_target(const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  Target target =
      parse_option("--target", *text, [](const std::string& name) { return miopen::for_miopen(named_target(name)); });
  if (text->find(":xnack+") != std::string::npos) target.arch += ":xnack+";
  return target;
}

Table import_records(sql::Transaction& tx, const std::string& name, const std::vector<ImportSource>& sources) {
  const CampaignId campaign = store::add_import_campaign(tx, name);
  Table table{{"campaign", "name", "target", "records", "kernels"}};
  miopen::FlawLog flaws;
  bool any = false;
  for (const ImportSource& source : sources) {
    std::vector<std::string> files;
    for (const auto* list : {&source.table_files, &source.kernel_files}) {
      for (const fs::path& file : *list) files.push_back(file.filename());
    }
    const ImportId import = store::add_import(tx, campaign, source.target, source.base_name, files);
    const std::int64_t records = store::add_imported_records(tx, import, read_import_tables(source, flaws.reporter()));
    std::int64_t kernels = 0;
    for (const fs::path& file : source.kernel_files) {
      miopen::read_kernel_db(file, flaws.reporter(), [&](const miopen::Kernel& kernel) {
        store::add_imported_kernel(tx, import, kernel);
        ++kernels;
      });
    }
    any = any || records + kernels > 0;
    table.add_row({number_of(campaign), name, source.target.describe(), records, kernels});
  }
  if (!any) throw InputError{"there is no record to import"};
  return table;
}

// One campaign for each target, since each has its own problems.
Table enqueue_retuning(sql::Transaction& tx, const std::string& name, const std::vector<ImportSource>& sources,
                       const std::optional<std::string>& budget) {
  Table table{{"campaign", "name", "target", "problems"}};
  miopen::FlawLog flaws;
  for (const ImportSource& source : sources) {
    if (source.table_files.empty()) continue;
    const ScratchFolder scratch;
    const fs::path list = scratch.path() / source.base_name;
    write_file(list, problem_lines(read_import_tables(source, flaws.reporter())));
    const std::string pattern = fmt::format("miopen:{}:{}", source.target.processor(), source.target.compute_units);
    Campaign campaign = InputOptions{.input = list, .budget = budget, .targets = {pattern}}.load();
    campaign.name = name;
    table.add_row({number_of(store::add_campaign(tx, campaign)), name, pattern, std::ssize(campaign.problems)});
  }
  if (table.empty()) throw InputError{"a kernel db names no problems; give a find-db or a perf-db"};
  return table;
}

int import_command(const ImportArguments& options) {
  if (options.budget && !options.retune) throw InputError{"--budget is for --retune"};
  const std::vector<ImportSource> sources = find_import_sources(options.paths, imported_target(options.target));
  const std::string name = options.name.value_or(fs::canonical(options.paths.front()).filename());
  OpenStore store{options.store, IfAbsent::create};
  sql::Transaction tx{store.connection()};
  const Table table =
      options.retune ? enqueue_retuning(tx, name, sources, options.budget) : import_records(tx, name, sources);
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
      .option("--budget TIME", options->budget, "Workers' time for each campaign of --retune, such as 12h");
  options->store.declare(command);
  options->format.declare(command);
  command.example("tunefarm import /opt/rocm/share/miopen/db/gfx90a68.* --name amd").run([options] {
    return import_command(*options);
  });
}

}  // namespace tunefarm
