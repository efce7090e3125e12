#include "cli/commands.h"
#include "cli/open_store.h"
#include "cli/options.h"
#include "cli/out_folder.h"
#include "common/log.h"

namespace tunefarm {
namespace {

struct ExportArguments {
  RecordChoice records;
  std::string out;
  std::string format = "native";
  bool allow_unverified = false;
};

int export_command(const ExportArguments& options) {
  const ExportFormat format = parse_option("--format", options.format, parse_enum<ExportFormat>);
  OpenStore store{options.records.choice.store, IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const store::Only campaign = options.records.campaign(tx);
  prepare_out_folder(options.out);
  const std::vector<fs::path> files =
      export_results(tx, {campaign, options.out, format, options.records.tags, options.allow_unverified});
  for (const fs::path& file : files) fmt::print("{}\n", file.string());
  if (files.empty()) log::warn("nothing was exported");
  return files.empty() ? exit_faults : exit_done;
}

}  // namespace

void add_export(CommandLine& command_line) {
  const auto options = std::make_shared<ExportArguments>();
  Subcommand& command = command_line.add("export", "Write a campaign's records as a system DB for each target");
  command.required_option("--out", options->out, "The folder to write into")
      .option("--format", options->format,
              "native, miopen for MIOpen's text find-db and perf-db, or t4 for each search's trials")
      .flag("--allow-unverified", options->allow_unverified, "Include records whose output was never checked");
  options->records.declare(command);
  command.example("tunefarm export --all --out db").run([options] { return export_command(*options); });
}

}  // namespace tunefarm
