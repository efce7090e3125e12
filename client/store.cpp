#include "client/store.h"

#include "coordinator/store/schema.h"

namespace tunefarm::client {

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

}  // namespace tunefarm::client
