#pragma once

#include "cli/command_line.h"

namespace tunefarm {

void add_commands(CommandLine& command_line);

}  // namespace tunefarm
