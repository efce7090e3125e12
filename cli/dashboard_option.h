#pragma once

#include "cli/command_line.h"
#include "coordinator/dashboard/dashboard.h"

namespace tunefarm {

// --dashboard, for the commands that coordinate.
struct DashboardOption {
  std::optional<std::string> text;

  void declare(Subcommand& command);
  // Throws InputError for an address or a TUNEFARM_DASHBOARD_TOKEN that is malformed.
  void check() const;
  // Logs the link, with the token unless that is the operator's own. Null if it is off, or if no address was given and
  // loopback has no port to offer. Throws InputError if the address that was given cannot be bound.
  [[nodiscard]] std::shared_ptr<dashboard::Dashboard> start(const std::string& store_url,
                                                            const std::string& reopener = {}) const;
};

}  // namespace tunefarm
