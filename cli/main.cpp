#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <tuple>

#include "cli/commands.h"
#include "common/base/error.h"
#include "common/base/passwords.h"

namespace {

// In the order of the help and of the manual's command reference: the everyday commands come first.
std::vector<tunefarm::CommandGroup> commands_by_task() {
  return {{"Tune", {"init", "run", "exec", "best", "trials", "dashboard", "export"}},
          {"Check and debug", {"doctor", "problems", "solvers", "space", "reproduce", "replay"}},
          {"Steer campaigns", {"submit", "status", "pause", "resume", "cancel", "retry"}},
          {"Ship results", {"report", "compare", "model", "release", "import", "db"}},
          {"Set up and run a farm", {"coordinator", "worker", "launch", "keys", "quarantine", "prune", "completion"}}};
}

int fail(int status, std::string_view message) {
  std::ignore = std::fputs(fmt::format("tunefarm: {}\n", tunefarm::hide_passwords(message)).c_str(), stderr);
  return status;
}

int run(int argc, char** argv) {
  try {
    tunefarm::CommandLine command_line;
    tunefarm::add_commands(command_line);
    command_line.root().list_in_groups(commands_by_task());
    if (argc == 2 && std::string_view{argv[1]} == "--help-markdown") {
      fmt::print("{}", tunefarm::command_reference(command_line.usage()));
      return tunefarm::exit_done;
    }
    return command_line.parse({argv + std::min(argc, 1), argv + argc})();
  } catch (const tunefarm::InputError& error) {
    return fail(2, error.what());
  } catch (const std::system_error& error) {
    // A failed write of the results is judged by `finish_output`.
    return std::ferror(stdout) != 0 ? 0 : fail(1, error.what());
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
}

// As after `| head`.
bool reader_has_gone() {
  pollfd output{.fd = STDOUT_FILENO};
  return poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP)) != 0;
}

int finish_output(int status) {
  const bool written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  if (written || reader_has_gone()) return status;
  return fail(1, "cannot write to standard output, so the results are incomplete; is the disk full?");
}

}  // namespace

int main(int argc, char** argv) {
  // A dead executor's pipe must be an error that can be handled.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  return finish_output(run(argc, argv));
}
