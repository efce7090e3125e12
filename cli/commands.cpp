#include "cli/commands.h"

namespace tunefarm {

void add_commands(CommandLine& /*command_line*/) {}

}  // namespace tunefarm
