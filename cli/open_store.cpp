#include "cli/open_store.h"

#include "coordinator/store/campaigns.h"
#include "coordinator/store/catalog.h"
#include "coordinator/store/releases.h"
#include "coordinator/store/schema.h"

namespace tunefarm {

void StoreOptions::declare(Subcommand& command) {
  command.option("--db URL", db, "The store's PostgreSQL URL (or set TUNEFARM_DB)")
      .option("--state DIR", state,
              "The private server's folder, used with no --db (default: ~/.local/state/tunefarm)");
}

std::optional<std::string> StoreOptions::url() const {
  if (db && state) throw InputError{"--db and --state each name a store; give only one"};
  if (db == "" || state == "") throw InputError{"{} is empty", db ? "--db" : "--state"};
  if (db || state) return db;
  const std::string from_environment = environment("TUNEFARM_DB");
  return from_environment.empty() ? std::nullopt : std::optional{from_environment};
}

fs::path StoreOptions::state_folder() const { return state ? fs::path{*state} : default_state_folder(); }

OpenStore::OpenStore(const StoreOptions& options, IfAbsent if_absent) {
  std::optional<std::string> url = options.url();
  if (!url) {
    const fs::path state = options.state_folder();
    if (if_absent == IfAbsent::refuse && !has_private_store(state)) {
      throw InputError{"there is no store in {}; give the --state or --db that the campaign ran with", state.string()};
    }
    url = server_.emplace(state).url();
  }
  url_ = *url;
  connection_.emplace(url_, [this] {
    if (server_) server_->revive();
  });
  if (if_absent == IfAbsent::refuse && !store::exists(*connection_)) {
    throw InputError{"the database holds no store yet; `tunefarm run`, `submit` or `coordinator` makes one"};
  }
  store::migrate(*connection_);
}

void CampaignChoice::declare(Subcommand& command) {
  command.option("--campaign NAME", campaign, "The campaign's name or number (default: the latest)");
  store.declare(command);
}

void RecordChoice::declare(Subcommand& command) {
  command.flag("--all", all, "The current records of every campaign")
      .option("--release NAME", release, "The records of this release")
      .option("--tag TAG", tags, "Only the problems with this tag; may be repeated");
  choice.declare(command);
}

store::RecordScope RecordChoice::scope(sql::Transaction& tx) const {
  if (all ? choice.campaign || release : choice.campaign && release) {
    throw InputError{"give only one of --all, --campaign and --release"};
  }
  if (all) return {};
  if (release) return {.release = store::find_release(tx, *release)};
  return {.campaign = store::find_campaign(tx, choice.campaign)};
}

const std::string& TargetNames::operator()(TargetId target) {
  std::string& name = names_[target];
  if (name.empty()) name = store::get_target(tx_, target).describe();
  return name;
}

}  // namespace tunefarm
