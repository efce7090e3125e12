#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/log.h"

namespace tunefarm {
namespace {

struct ExportArguments {
  RecordChoice records;
  std::string out;
  std::optional<client::ExportFormat> format;
  client::ExportOptions how;
};

int export_command(const ExportArguments& options) {
  client::OpenStore store{options.records.choice.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  const store::RecordScope scope = options.records.scope(tx);
  client::ExportRequest request = options.how.prepare(options.out);
  std::tie(request.scope, request.format, request.tags) = std::tie(scope, options.format, options.records.tags);
  const std::vector<fs::path> files = client::export_results(tx, request);
  for (const fs::path& file : files) fmt::print("{}\n", file.string());
  if (files.empty()) log::warn("nothing was exported");
  return files.empty() ? exit_faults : exit_done;
}

}  // namespace

void add_export(CommandLine& command_line) {
  const auto options = std::make_shared<ExportArguments>();
  Subcommand& command = command_line.add("export", "Write a campaign's or a release's records as system DBs");
  command.required_option("--out DIR", options->out, "The folder to write into")
      .option("--format", options->format,
              "native, miopen, vllm, sglang, or t4 for each search's trials (default: what reads the records)");
  declare(command, options->how);
  declare(command, options->records);
  command.example("tunefarm export --all --out db")
      .example("tunefarm export --release v2 --format miopen --base /opt/rocm/share/miopen/db --out db")
      .run([options] { return export_command(*options); });
}

}  // namespace tunefarm
