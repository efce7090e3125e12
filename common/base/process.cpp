#include "common/base/process.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <thread>

#include "common/base/error.h"

namespace tunefarm {
namespace {

std::atomic<bool> stop_flag{false};

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> merged_environment(const Command& command) {
  std::vector<std::string> merged = command.base_environment.value_or(std::vector<std::string>{});
  for (char** entry = environ; !command.base_environment && *entry != nullptr; ++entry) merged.emplace_back(*entry);
  for (const std::string& setting : command.environment) {
    const std::string name = setting.substr(0, setting.find('=') + 1);
    std::erase_if(merged, [&](const std::string& earlier) { return earlier.starts_with(name); });
    merged.push_back(setting);
  }
  return merged;
}

// Runs between fork and exec, so it may only make async-signal-safe calls.
bool prepare_child(const Command& command, int null_device, pid_t parent) {
  const std::array streams{command.input, command.output, command.errors};
  for (int fd = 0; const int source : streams) {
    if (dup2(source < 0 ? null_device : source, fd++) < 0) return false;
  }
  if (command.inherited >= 0 && fcntl(command.inherited, F_SETFD, 0) != 0) return false;
  if (command.own_group && setsid() < 0) return false;
  const rlimit cpu{command.cpu_seconds, command.cpu_seconds};
  if (command.cpu_seconds > 0 && setrlimit(RLIMIT_CPU, &cpu) != 0) return false;
  if (const auto& account = command.account) {
    if (chdir("/") != 0 || setgroups(0, nullptr) != 0 || setgid(account->group) != 0 || setuid(account->user) != 0) {
      return false;
    }
  }
  // Last, because a change of user clears it. The parent may have died before it was set.
  return prctl(PR_SET_PDEATHSIG, command.orphan_signal) == 0 && getppid() == parent;
}

}  // namespace

int ExitStatus::code() const { return WIFSIGNALED(raw_) ? 128 + WTERMSIG(raw_) : WEXITSTATUS(raw_); }

std::string ExitStatus::describe() const {
  if (!WIFSIGNALED(raw_)) return fmt::format("exited with status {}", WEXITSTATUS(raw_));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(raw_), strsignal(WTERMSIG(raw_)));
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot create a pipe");
  read_end = Descriptor{ends[0]};
  write_end = Descriptor{ends[1]};
}

Process::Process(const Command& command) : own_group_{command.own_group} {
  const std::vector<std::string> settings = merged_environment(command);
  const std::vector<char*> argv = pointers_to(command.arguments);
  const std::vector<char*> envp = pointers_to(settings);
  const Descriptor null_device{"/dev/null", O_RDWR};
  Pipe failure;
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) throw_errno("cannot start " + command.arguments[0]);
  if (id_ == 0) {
    if (prepare_child(command, null_device.get(), parent)) execvpe(argv[0], argv.data(), envp.data());
    const int cause = errno;
    _exit(write(failure.write_end.get(), &cause, sizeof cause) > 0 ? 127 : 126);
  }
  failure.write_end.close();
  int cause = 0;
  if (TEMP_FAILURE_RETRY(read(failure.read_end.get(), &cause, sizeof cause)) > 0) {
    wait();
    errno = cause;
    throw_errno("cannot start " + command.arguments[0]);
  }
}

Process::~Process() { kill(); }

void Process::signal(int number) {
  if (!status_) ::kill(id_, number);
}

std::optional<ExitStatus> Process::wait_for(Millis patience) {
  const auto deadline = after(patience);
  for (int raw = 0; !status_;) {
    if (waitpid(id_, &raw, WNOHANG) == id_) {
      status_.emplace(raw);
    } else if (Clock::now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(Millis{2});
    }
  }
  return status_;
}

ExitStatus Process::wait() {
  if (status_) return *status_;
  int raw = 0;
  TEMP_FAILURE_RETRY(waitpid(id_, &raw, 0));
  return status_.emplace(raw);
}

ExitStatus Process::kill() {
  // Only while the child is unreaped is its id sure not to belong to someone else.
  if (!status_) ::kill(own_group_ ? -id_ : id_, SIGKILL);
  return wait();
}

Finished run_to_end(Command command) {
  constexpr std::size_t kept = 1 << 20;
  Pipe pipe;
  command.output = command.errors = pipe.write_end.get();
  Process process{command};
  pipe.write_end.close();
  std::string output;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(read(pipe.read_end.get(), buffer.data(), buffer.size()))) > 0;) {
    if (output.size() < kept) output.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return {process.wait(), std::move(output)};
}

void catch_stop_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, a hang-up is meant to be ignored.
    const auto before = std::signal(number, [](int) { stop_flag = true; });
    if (number == SIGHUP && before == SIG_IGN) std::ignore = std::signal(number, SIG_IGN);
  }
}

bool stop_requested() { return stop_flag; }

}  // namespace tunefarm
