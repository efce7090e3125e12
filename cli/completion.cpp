#include "cli/commands.h"

namespace tunefarm {

void add_completion(CommandLine& command_line) {
  command_line.add("completion", "Print a script that completes these commands in a shell");
  command_line.add("completion bash", "Print a script that completes commands, options and choices in bash")
      .example("tunefarm completion bash > ~/.local/share/bash-completion/completions/tunefarm")
      .run([&command_line] {
        fmt::print("{}", bash_completion(command_line.usage()));
        return exit_done;
      });
}

}  // namespace tunefarm
