#include "coordinator/dashboard/report.h"

#include <unistd.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/log.h"
#include "coordinator/store/reading/activity.h"

namespace tunefarm {
namespace {

struct ReportArguments {
  CampaignChoice choice;
  std::optional<std::string> before;
  std::optional<std::string> after;
  std::string out = "report.html";
};

std::string requested_report(sql::Transaction& tx, const ReportArguments& options) {
  const std::optional<std::string>& campaign = options.choice.campaign;
  if (!options.before) return dashboard::campaign_report(tx, store::find_campaign(tx, campaign));
  const store::Only workload = campaign ? store::Only{store::find_campaign(tx, campaign)} : std::nullopt;
  return dashboard::release_report(tx, *options.before, options.after.value(), workload);
}

int report_command(const ReportArguments& options) {
  if (options.before.has_value() != options.after.has_value()) {
    throw InputError{"--before and --after each name a release; give both or neither"};
  }
  fs::path out = options.out;
  if (fs::is_directory(out) || options.out.ends_with('/')) out /= "report.html";
  // A device or a pipe must not be replaced by a file.
  if (fs::exists(out) && !fs::is_regular_file(out)) {
    throw InputError{"--out: '{}' is neither a file nor a folder", out.string()};
  }
  client::OpenStore store{options.choice.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  store::reading::begin_reading(tx, std::nullopt);
  const std::string report = requested_report(tx, options);
  if (options.out == "-") {
    fmt::print("{}", report);
    return exit_done;
  }
  std::error_code failure;
  if (out.has_parent_path()) fs::create_directories(out.parent_path(), failure);
  if (failure) throw InputError{"--out: cannot make the folder {}: {}", out.parent_path().string(), failure.message()};
  if (access(fs::absolute(out).parent_path().c_str(), W_OK) != 0)
    throw InputError{"--out: cannot write {}: {}", out.string(), std::generic_category().message(errno)};
  replace_file(out, [&](const fs::path& file) { write_file(file, report); });
  log::info("wrote {}", out.string());
  return exit_done;
}

}  // namespace

void add_report(CommandLine& command_line) {
  const auto options = std::make_shared<ReportArguments>();
  Subcommand& command = command_line.add("report", "Write what a campaign or a release gains as one HTML file");
  command.option("--out FILE", options->out, "The file to write, or - for standard output")
      .option("--before RELEASE", options->before, "Set this release beside --after; --campaign then gives the weights")
      .option("--after RELEASE", options->after, "The newer release");
  declare(command, options->choice);
  command.example("tunefarm report --campaign resnet50 --out resnet50.html")
      .example("tunefarm report --before v1 --after v2")
      .run([options] { return report_command(*options); });
}

}  // namespace tunefarm
