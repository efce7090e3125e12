#include "cli/db/commands.h"

namespace tunefarm {

void add_db(CommandLine& command_line) {
  command_line.add("db", "Convert, merge, compare and check database files, with no server");
  for (const auto add :
       {add_db_convert, add_db_merge, add_db_diff, add_db_check, add_db_records, add_db_lookup, add_db_coverage})
    add(command_line);
}

}  // namespace tunefarm
