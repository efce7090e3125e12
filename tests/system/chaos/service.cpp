#include "tests/system/chaos/service.h"

#include <fcntl.h>

#include <algorithm>
#include <fstream>

#include "common/base/text.h"

namespace tunefarm::chaos {
namespace {

// 0 if it has ended.
pid_t parent_of(const fs::path& process) {
  std::string stat;
  std::getline(std::ifstream{process / "stat"}, stat);
  const std::vector<std::string_view> fields = words(std::string_view{stat}.substr(stat.rfind(')') + 1));
  return fields.size() < 2 || fields[0] == "Z" ? 0 : parse_number<pid_t>(fields[1]).value_or(0);
}

}  // namespace

Service::Service(Command command, const fs::path& log)
    : log_path_{log}, log_{log, O_WRONLY | O_CREAT | O_APPEND}, command_{std::move(command)} {
  command_.output = command_.errors = log_.get();
  tend();
}

Service::~Service() {
  if (!process_) return;
  release();
  process_->signal(SIGINT);
  process_->wait_for(std::chrono::seconds{3});
}

void Service::tend() {
  if (const std::optional<ExitStatus> status = process_ ? process_->wait_for(Millis{0}) : std::nullopt) {
    if (!is_doomed_) {
      surprises_.push_back(status->describe() + ":\n" + read_file(log_path_, 1 << 30).substr(log_start_));
      restart_at_ = after(Millis{250});
    }
    process_.reset();
  }
  if (process_ || held_ || Clock::now() < restart_at_) return;
  log_start_ = fs::file_size(log_path_);
  process_.emplace(command_);
  is_doomed_ = false;
}

std::vector<pid_t> Service::children() const {
  std::vector<pid_t> found;
  if (!process_) return found;
  for (const fs::directory_entry& entry : fs::directory_iterator{"/proc"}) {
    const auto id = parse_number<pid_t>(entry.path().filename().string());
    if (id && parent_of(entry.path()) == process_->id()) found.push_back(*id);
  }
  return found;
}

void Service::hit(int signal, bool with_children) {
  if (with_children) {
    // Stopped, it neither starts a child nor reaps one.
    process_->signal(SIGSTOP);
    for (const pid_t child : children()) kill(child, signal);
  }
  process_->signal(signal);
  held_ = true;
  is_doomed_ = is_doomed_ || signal != SIGSTOP;
}

void Service::release() {
  held_ = false;
  if (!process_) return;
  for (const pid_t child : children()) kill(child, SIGCONT);
  process_->signal(SIGCONT);
}

void signal_child(const Service& service, pid_t child, int signal) {
  if (std::ranges::count(service.children(), child) > 0) kill(child, signal);
}

}  // namespace tunefarm::chaos
