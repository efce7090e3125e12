#pragma once

#include "cli/command_line.h"
#include "client/store.h"

// Commands for the user to copy. Their passwords are hidden.
namespace tunefarm {

// Gives `command` again from any folder, without the options that say how much to tune.
std::string without_limits(std::string_view command, const std::vector<Subcommand::Given>& given);

// Serves the dashboard of this store.
std::string dashboard_reopener(const client::StoreOptions& store);

}  // namespace tunefarm
