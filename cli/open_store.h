#pragma once

#include <map>
#include <optional>
#include <string>

#include "cli/command_line.h"
#include "common/domain/ids.h"
#include "coordinator/store/imports.h"
#include "coordinator/store/private_server/private_server.h"

namespace tunefarm {

struct StoreOptions {
  std::optional<std::string> db;
  std::optional<std::string> state;

  void declare(Subcommand& command);
  // From --db, or from TUNEFARM_DB unless --state was given. Nothing means the private server.
  [[nodiscard]] std::optional<std::string> url() const;
  [[nodiscard]] fs::path state_folder() const;
};

enum class IfAbsent { create, refuse };

// A connection to the migrated store, with the private server kept running behind it if that is the one.
class OpenStore {
 public:
  OpenStore(const StoreOptions& options, IfAbsent if_absent);
  [[nodiscard]] sql::Connection& connection() { return *connection_; }
  // For more connections, while this object lives.
  [[nodiscard]] const std::string& url() const { return url_; }

 private:
  std::optional<PrivateServer> server_;
  std::string url_;
  std::optional<sql::Connection> connection_;
};

// The options of a command that reads one campaign.
struct CampaignChoice {
  StoreOptions store;
  std::optional<std::string> campaign;

  void declare(Subcommand& command);
};

// The options of a command that reads the records of one campaign or release, or all current ones.
struct RecordChoice {
  CampaignChoice choice;
  std::optional<std::string> release;
  bool all = false;
  std::vector<std::string> tags;

  void declare(Subcommand& command);
  [[nodiscard]] store::RecordScope scope(sql::Transaction& tx) const;
};

// Target::describe, fetched once for each target.
class TargetNames {
 public:
  explicit TargetNames(sql::Transaction& tx) : tx_{tx} {}
  const std::string& operator()(TargetId target);

 private:
  sql::Transaction& tx_;
  std::map<TargetId, std::string> names_;
};

}  // namespace tunefarm
