#pragma once

#include <string>
#include <vector>

namespace tunefarm::client {

// Blanks the operator's secrets in the environment of a process that leads to workers, which run campaigns' code.
inline std::vector<std::string> without_secrets() {
  return {"TUNEFARM_DB=", "PGPASSWORD=", "TUNEFARM_DASHBOARD_TOKEN="};
}

}  // namespace tunefarm::client
