#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/log.h"
#include "common/domain/config_text.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/progress.h"
#include "coordinator/store/releases.h"
#include "spec/problem/problem.h"

namespace tunefarm {
namespace {

struct ReleaseArguments {
  std::string name;
  std::string other;
  std::optional<std::string> base;
  std::vector<std::string> campaigns;
  bool allow_slower = false;
  bool allow_unverified = false;
  client::StoreOptions store;
  SinceOption since;
  FormatOptions format;
};

void check_release_name(std::string_view name) {
  if (!is_plain_value(name) || name.find_first_of("_.+-") == 0) {
    throw InputError{"a release's name is 1 to 64 letters, digits and the signs _ . + -, and starts with no sign"};
  }
}

CampaignId campaign_to_release(sql::Transaction& tx, const std::optional<std::string>& name) {
  const CampaignId id = store::find_campaign(tx, name);
  if (!store::has_ended(store::get_progress(tx, id).state)) {
    log::warn("campaign {} has not ended, so the release has only the records that it has found so far", number_of(id));
  }
  return id;
}

int create_release(const ReleaseArguments& options) {
  check_release_name(options.name);
  client::OpenStore store{options.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  store::ReleaseRequest request{
      .name = options.name, .allow_slower = options.allow_slower, .allow_unverified = options.allow_unverified};
  if (options.base) request.base = store::find_release(tx, *options.base);
  for (const std::string& campaign : options.campaigns) request.campaigns.push_back(campaign_to_release(tx, campaign));
  if (options.campaigns.empty()) request.campaigns = {campaign_to_release(tx, std::nullopt)};
  const store::ReleaseTally tally = store::add_release(tx, request);
  tx.commit();
  Table table{{"release", "records", "added", "replaced", "slower", "withdrawn", "unverified"}};
  table.add_row(
      {options.name, tally.records, tally.added, tally.replaced, tally.slower, tally.withdrawn, tally.unverified});
  options.format.print(table);
  if (tally.slower > 0) {
    log::info("kept {} in place of newer, slower ones; --allow-slower takes the newer",
              counted(tally.slower, "record"));
  }
  return exit_done;
}

int print_releases(const ReleaseArguments& options) {
  client::OpenStore store{options.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  Table table{{"release", "base", "campaigns", "records", "created_at"}};
  for (const store::ListedRelease& each : store::list_releases(tx)) {
    if (options.since.admits(each.created_at))
      table.add_row({each.name, cell(each.base), each.campaigns, each.records, each.created_at});
  }
  options.format.print(table);
  return exit_done;
}

int print_release_changes(const ReleaseArguments& options) {
  client::OpenStore store{options.store, client::IfAbsent::refuse};
  sql::Transaction tx{store.connection()};
  store::TargetNames name_of_target{tx};
  Table table{{"change", "target", "problem", "solver", "old_config", "new_config", "old_time_ms", "new_time_ms",
               "speed_up", "speed_up_uncertainty"}};
  const auto config_of = [&](const store::ReleaseChange::Side& side) {
    return side.config && options.format.for_people() ? Cell{with_names(side.params, *side.config)} : cell(side.config);
  };
  const ReleaseId before = store::find_release(tx, options.name);
  for (const store::ReleaseChange& each : store::diff_releases(tx, before, store::find_release(tx, options.other))) {
    const auto old = each.before.value_or(store::ReleaseChange::Side{});
    const auto now = each.after.value_or(store::ReleaseChange::Side{});
    const char* const if_present = each.before ? "changed" : "added";
    table.add_row({each.after ? if_present : "removed", name_of_target(each.target), each.problem, each.solver,
                   config_of(old), config_of(now), cell(old.time), cell(now.time), cell(each.speed_up),
                   cell(each.speed_up_uncertainty)});
  }
  options.format.print(table);
  return table.empty() ? exit_done : exit_faults;
}

}  // namespace

void add_release(CommandLine& command_line) {
  command_line.add("release", "Make, list and compare named sets of records that never change");
  const auto options = std::make_shared<ReleaseArguments>();
  const auto add = [&](const char* name, const char* summary, int (*action)(const ReleaseArguments&)) -> Subcommand& {
    Subcommand& command = command_line.add(name, summary);
    declare(command, options->store);
    declare(command, options->format);
    command.run([options, action] { return action(*options); });
    return command;
  };
  add("release create", "Make a release from a base release and campaigns", create_release)
      .argument("NAME", options->name, "Its name, such as v2")
      .option("--base RELEASE", options->base, "The release to start from")
      .option("--campaign NAME", options->campaigns, "A name or number, oldest first (default: the latest)")
      .flag("--allow-slower", options->allow_slower, "A newer record replaces an older one even if it is slower")
      .flag("--allow-unverified", options->allow_unverified, "Include measured records whose output was never checked")
      .example("tunefarm release create v2 --base v1 --campaign resnet50");
  declare(add("release list", "List the releases", print_releases).example("tunefarm release list"), options->since);
  add("release diff", "List the records that differ between two releases; exit 1 if any do", print_release_changes)
      .argument("OLD", options->name, "A release")
      .argument("NEW", options->other, "Another")
      .example("tunefarm release diff v1 v2");
}

}  // namespace tunefarm
