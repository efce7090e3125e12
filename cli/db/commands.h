#pragma once

#include "cli/commands.h"
#include "cli/options.h"

// The subcommands of `db`, each in the file named after it.
namespace tunefarm {

void add_db_convert(CommandLine& command_line);
void add_db_merge(CommandLine& command_line);
void add_db_diff(CommandLine& command_line);
void add_db_check(CommandLine& command_line);
void add_db_records(CommandLine& command_line);
void add_db_lookup(CommandLine& command_line);
void add_db_coverage(CommandLine& command_line);

}  // namespace tunefarm
