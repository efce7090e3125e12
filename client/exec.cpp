#include "client/exec.h"

#include <unistd.h>

#include <atomic>
#include <cstring>

#include "client/capture_folder.h"
#include "common/base/process.h"
#include "sysdb/library/devices.h"
#include "sysdb/native_file.h"
#include "worker/python/package.h"

namespace tunefarm::client {
namespace {

std::atomic<pid_t> running_program{0};
std::atomic<int> early_signal{0};  // It came while the program was starting.

// What the terminal sends, such as Ctrl-C, has reached the program already.
void pass_signal_on(int number, siginfo_t* origin, void* /*context*/) {
  if (running_program == 0) {
    early_signal = number;
  } else if (origin->si_code != SI_KERNEL) {
    kill(running_program, number);
  }
}

int run_in_foreground(Command command) {
  std::tie(command.input, command.output, command.errors) = std::tuple{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  command.own_group = false;
  command.orphan_signal = SIGTERM;
  // A signal that is ignored here would be ignored in the program.
  const auto on_broken_pipe = std::signal(SIGPIPE, SIG_DFL);
  struct sigaction action{};
  action.sa_sigaction = pass_signal_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) sigaction(number, &action, nullptr);
  std::optional<Process> program;
  try {
    running_program = program.emplace(command).id();
  } catch (const Error& error) {
    throw InputError{"{}", error.what()};
  }
  std::ignore = std::signal(SIGPIPE, on_broken_pipe);
  if (const int number = early_signal.exchange(0)) program->signal(number);
  const int status = program->wait().code();
  running_program = 0;
  return status;
}

// The sums over a folder's files, which python/tunefarm/_triton/tally.py describes.
std::map<std::string, std::int64_t> read_tallies(const fs::path& folder) {
  struct Slot {
    std::int64_t count;
    std::array<char, 120> name;
  };
  std::map<std::string, std::int64_t> sums;
  for (const fs::directory_entry& file : fs::directory_iterator{folder}) {
    const std::string slots = read_file(file, SIZE_MAX);
    for (std::size_t at = 0; at + sizeof(Slot) <= slots.size(); at += sizeof(Slot)) {
      Slot slot{};
      std::memcpy(&slot, &slots[at], sizeof slot);
      if (slot.count > 0) sums[{slot.name.begin(), std::ranges::find(slot.name, '\0')}] += slot.count;
    }
  }
  return sums;
}

}  // namespace

ExecOutcome exec(const ExecRequest& request) {
  const ScratchFolder scratch;
  unpack_python_package(scratch.path());
  const std::string search_path = environment("PYTHONPATH");
  Command command{.arguments = request.command,
                  .environment = {fmt::format("PYTHONPATH={}/tunefarm/_triton/startup{}{}", scratch.path().string(),
                                              search_path.empty() ? "" : ":", search_path)}};
  const fs::path serving = scratch.path() / "counts";
  fs::create_directory(serving);
  if (request.use) {
    parse_option("--use", *request.use, [](const std::string& db) { return library::open_system_dbs({&db, 1}); });
    command.environment.push_back("TUNEFARM_EXEC_DB=" + fs::absolute(*request.use).string());
    command.environment.push_back("TUNEFARM_EXEC_COUNTS=" + serving.string());
  }
  fs::path run;
  if (request.capture) {
    parse_option("--capture", *request.capture, prepare_capture_folder);
    // The names sort by time.
    run = fs::absolute(*request.capture) / "runs" /
          fmt::format("{:020}-{:.8}", std::chrono::system_clock::now().time_since_epoch().count(), random_token());
    fs::create_directories(run);
    command.environment.push_back("TUNEFARM_EXEC_RUN=" + run.string());
  }

  ExecOutcome outcome{.status = run_in_foreground(std::move(command))};
  if (request.capture) outcome.captured = read_tallies(run);
  std::map<std::string, std::int64_t> counts = read_tallies(serving);
  std::tie(outcome.served, outcome.predicted, outcome.missed) =
      std::tie(counts["served"], counts["predicted"], counts["missed"]);
  return outcome;
}

}  // namespace tunefarm::client
