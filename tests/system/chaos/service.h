#pragma once

#include <optional>

#include "common/base/process.h"

namespace tunefarm::chaos {

// A process that is started again when it has ended, as systemd would. Its output goes to `log`.
class Service {
 public:
  Service(Command command, const fs::path& log);
  // Thaws it and asks it to stop, before it is killed.
  ~Service();

  // Starts it unless it runs or is held down.
  void tend();

  // Not dead, frozen or stopping.
  [[nodiscard]] bool is_up() const { return process_ && !held_; }
  [[nodiscard]] std::vector<pid_t> children() const;

  // Sends SIGKILL, SIGTERM or SIGSTOP, and leaves it so until `release`.
  void hit(int signal, bool with_children);
  void release();

  // The ends that nobody asked for, each with all that the process logged.
  [[nodiscard]] const std::vector<std::string>& surprises() const { return surprises_; }

 private:
  fs::path log_path_;
  Descriptor log_;
  std::uintmax_t log_start_ = 0;
  Clock::time_point restart_at_;
  Command command_;
  std::optional<Process> process_;
  bool held_ = false;
  bool is_doomed_ = false;
  std::vector<std::string> surprises_;
};

// Does nothing unless the process is still the service's child: its id may have been given to another.
void signal_child(const Service& service, pid_t child, int signal);

}  // namespace tunefarm::chaos
