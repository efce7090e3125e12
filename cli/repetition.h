#pragma once

#include "cli/command_line.h"
#include "client/store.h"
#include "spec/campaign/campaign.h"

// Commands for the user to copy.
namespace tunefarm {

// Gives `command` again from any folder, without the options that say how much to tune. There is none if it read its
// standard input, or may hold a secret.
Repetition repetition_of(std::string_view command, const std::vector<Subcommand::Given>& given);

// Serves the dashboard of this store. Its password is hidden.
std::string dashboard_reopener(const client::StoreOptions& store);

}  // namespace tunefarm
