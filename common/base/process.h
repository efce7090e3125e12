#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "common/base/time.h"

namespace tunefarm {

struct Account {
  uid_t user;
  gid_t group;
};

struct Command {
  std::vector<std::string> arguments;    // The first is the program: a path, or a name on PATH. No shell is involved.
  std::vector<std::string> environment;  // NAME=value, laid in order over this process's own.
  int input = -1;                        // -1 is /dev/null.
  int output = -1;
  int errors = -1;
  int inherited = -1;              // One more descriptor that stays open, under the same number.
  std::optional<Account> account;  // To run as; only root may ask.
  bool own_group = true;           // Keeps the terminal's Ctrl-C away, and lets `kill` reach grandchildren.
  int orphan_signal = SIGKILL;     // Sent when the starting thread ends, however it ends; 0 for none.
  unsigned cpu_seconds = 0;        // A limit for the child and for each of its own children; 0 for none.
  // If set, `environment` is laid over this in place of this process's own.
  std::optional<std::vector<std::string>> base_environment;
};

class ExitStatus {
 public:
  explicit ExitStatus(int raw) : raw_{raw} {}
  [[nodiscard]] bool ok() const { return raw_ == 0; }
  // As a shell reports it: the exit status, or 128 plus the signal.
  [[nodiscard]] int code() const;
  // "exited with status 1", "was killed by signal 11 (Segmentation fault)".
  [[nodiscard]] std::string describe() const;

 private:
  int raw_;
};

// A child process. The destructor kills it, with its group, unless it has ended.
class Process {
 public:
  // Throws if the program cannot be started.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t id() const { return id_; }
  // To the child alone.
  void signal(int number);
  // Nothing if it is still running after `patience`.
  std::optional<ExitStatus> wait_for(Millis patience);
  ExitStatus wait();
  ExitStatus kill();

 private:
  pid_t id_ = -1;
  bool own_group_;
  std::optional<ExitStatus> status_;
};

struct Pipe {
  Pipe();
  Descriptor read_end;
  Descriptor write_end;
};

struct Finished {
  ExitStatus status;
  std::string output;  // Standard output and error together; at most the first MiB.
};

// Runs `command` to its end, with its output captured.
Finished run_to_end(Command command);

// Makes SIGINT, SIGTERM and SIGHUP set the flag that `stop_requested` reads.
void catch_stop_signals();
bool stop_requested();

}  // namespace tunefarm
