#include "cli/db/commands.h"
#include "client/db/combine.h"

namespace tunefarm {
namespace {

struct DbConvertArguments {
  std::string input;
  std::string out;
};

}  // namespace

void add_db_convert(CommandLine& command_line) {
  const auto options = std::make_shared<DbConvertArguments>();
  command_line.add("db convert", "Write a database in another format; the formats follow the file names")
      .argument("IN", options->input, "One of MIOpen's files, a .tfdb file, or a folder of them")
      .argument("OUT", options->out, "A file, or a folder in which MIOpen's files get their system names")
      .example("tunefarm db convert gfx942130.db.bz2 gfx942130.db.txt")
      .example("tunefarm db convert ~/.config/miopen system-db/")
      .run([options] {
        std::ranges::for_each(client::combine_databases({options->input}, options->out, client::MergeRule::newest),
                              client::warn_of_conflicts);
        return exit_done;
      });
}

}  // namespace tunefarm
