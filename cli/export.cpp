#include "cli/commands.h"
#include "cli/open_store.h"
#include "cli/options.h"
#include "cli/out_folder.h"
#include "common/log.h"

namespace tunefarm {
namespace {

struct Options {
  RecordChoice records;
  std::string out;
  std::string format = "native";
};

int run(const Options& options) {
  const ExportFormat format = parse_option("--format", options.format, parse_enum<ExportFormat>);
  OpenStore store{options.records.choice.store, IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const store::Only campaign = options.records.campaign(tx);
  prepare_out_folder(options.out);
  const std::vector<fs::path> files = export_results(tx, campaign, format, options.out);
  for (const fs::path& file : files) fmt::print("{}\n", file.string());
  if (files.empty()) log::warn("there is nothing to export; `tunefarm status` shows how far the campaign is");
  return files.empty() ? exit_faults : exit_done;
}

}  // namespace

void add_export(CommandLine& command_line) {
  const auto options = std::make_shared<Options>();
  Subcommand& command = command_line.add("export", "Write a campaign's records as a system DB for each target");
  command.required_option("--out", options->out, "The folder to write into")
      .option("--format", options->format, "native, or miopen for MIOpen's text find-db and perf-db");
  options->records.declare(command);
  command.example("tunefarm export --all --out db").run([options] { return run(*options); });
}

}  // namespace tunefarm
