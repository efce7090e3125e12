#pragma once

#include <optional>
#include <string>

#include "coordinator/store/private_server/private_server.h"
#include "coordinator/store/sql.h"

namespace tunefarm::client {

struct StoreOptions {
  std::optional<std::string> db;
  std::optional<std::string> state;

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

}  // namespace tunefarm::client
