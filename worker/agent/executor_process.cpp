#include "worker/agent/executor_process.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "common/base/socket_pair.h"
#include "common/base/text.h"
#include "worker/agent/confinement.h"

namespace tunefarm::worker {
namespace {

constexpr std::size_t most_output = std::size_t{1} << 20;
constexpr std::size_t kept_output = longest_log - 1024;
constexpr std::size_t longest_reply = 4 * largest_code_object;
constexpr int glance_ms = 20;
constexpr Millis weighing_interval{100};

short events_now(const Descriptor& descriptor) {
  pollfd watch{descriptor.get(), POLLIN, 0};
  return poll(&watch, 1, 0) > 0 ? watch.revents : short{0};
}

// Appends what one read gives, and returns how much that is: 0 at the end.
std::size_t read_some(const Descriptor& from, std::string& to) {
  std::array<char, 1 << 16> buffer;
  const ssize_t size = TEMP_FAILURE_RETRY(read(from.get(), buffer.data(), buffer.size()));
  if (size < 0) throw_errno("cannot read from an executor");
  to.append(buffer.data(), static_cast<std::size_t>(size));
  return static_cast<std::size_t>(size);
}

// Slurm and container runtimes signal every process of a job, so a worker's order to stop may reach its executor first.
void wait_to_be_abandoned(const std::atomic<bool>& abandon) {
  for (const auto end = after(Millis{500}); Clock::now() < end; std::this_thread::sleep_for(Millis{10})) {
    if (abandon) throw Abandoned{};
  }
}

}  // namespace

class ExecutorProcess::Child {
 public:
  Child(Command command, std::int64_t most_memory) : process_{attach(std::move(command))}, most_memory_{most_memory} {
    input_.theirs.close();
    replies_.write_end.close();
    errors_.write_end.close();
  }

  [[nodiscard]] bool alive() const { return (events_now(replies_.read_end) & POLLHUP) == 0; }

  Answer ask(const executor::Request& request, Millis patience, const std::atomic<bool>& abandon,
             std::optional<executor::ReferenceRun>& last_run) {
    const std::string line = executor::encode(request) + '\n';
    std::string_view unsent = line;
    printed_.clear();
    for (auto deadline = after(patience); !abandon;) {
      const bool has_reply = exchange(unsent);
      if (printed_.size() > most_output) return die(Fault::too_much_output, "it printed more than 1 MiB");
      if (is_too_large()) {
        return die(
            Fault::over_memory_limit,
            fmt::format("it used more than {} MiB of memory; TUNEFARM_EXECUTOR_MEMORY sets that", most_memory_ >> 20));
      }
      if (!has_reply) {
        // Only when nothing is waiting, so that the worker's own delays cannot time a config out.
        if (Clock::now() < deadline) continue;
        let_python_speak();
        return die(Fault::timed_out, fmt::format("it was still running after {}", format_duration(patience)));
      }
      const std::size_t searched = received_.size();
      if (read_some(replies_.read_end, received_) == 0) {
        const ExitStatus status = process_.kill();
        Death death = die(Fault::crashed, "the executor " + status.describe());
        death.from_outside = status.code() == 128 + SIGKILL || status.code() == 128 + SIGTERM;
        if (death.from_outside) wait_to_be_abandoned(abandon);
        return death;
      }
      if (received_.size() > longest_reply) return die(Fault::crashed, "the executor's reply is too long");
      for (auto end = received_.find('\n', searched); end != std::string::npos; end = received_.find('\n')) {
        Answer answer = take_line(end);
        const auto* alive = reply_as<executor::Alive>(answer);
        if (alive == nullptr) return answer;
        if (alive->next) last_run = alive->next;
        if (alive->next && alive->next->voter) patience = alive->next->patience;
        deadline = after(alive->next ? alive->next->patience : patience);
      }
    }
    throw Abandoned{};
  }

 private:
  Command attach(Command command) const {
    command.input = input_.theirs.get();
    command.output = replies_.write_end.get();
    command.errors = errors_.write_end.get();
    return command;
  }

  // Waits a moment, sends what it can and collects what was printed. True if the replies can be read.
  bool exchange(std::string_view& unsent) {
    std::array<pollfd, 3> watched{{{unsent.empty() ? -1 : input_.ours.get(), POLLOUT, 0},
                                   {errors_.read_end.get(), POLLIN, 0},
                                   {replies_.read_end.get(), POLLIN, 0}}};
    if (poll(watched.data(), watched.size(), glance_ms) < 0 && errno != EINTR) throw_errno("cannot watch an executor");
    if (watched[0].revents != 0) {
      const ssize_t sent = send(input_.ours.get(), unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (sent >= 0) unsent.remove_prefix(static_cast<std::size_t>(sent));
      if (sent < 0 && errno != EAGAIN && errno != EINTR) unsent = {};  // It has died; its replies will end.
    }
    if (watched[1].revents != 0) collect_printed();
    return watched[2].revents != 0;
  }

  bool is_too_large() {
    if (Clock::now() < next_weighing_) return false;
    next_weighing_ = after(weighing_interval);
    return memory_of_family(process_.id()) > most_memory_;
  }

  void collect_printed() {
    while (printed_.size() <= most_output && events_now(errors_.read_end) != 0) {
      if (read_some(errors_.read_end, printed_) == 0) errors_.read_end.close();
    }
  }

  Answer take_line(std::size_t end) {
    try {
      executor::Reply reply = executor::decode_reply(std::string_view{received_}.substr(0, end));
      received_.erase(0, end + 1);
      return reply;
    } catch (const Error& error) {
      return die(Fault::crashed, "the executor's reply is damaged: " + shorten(error.what(), 400));
    }
  }

  // A Python whose executor has died prints where it is, and ends.
  void let_python_speak() {
    process_.signal(SIGKILL);
    pollfd watch{errors_.read_end.get(), 0, 0};
    if (errors_.read_end.is_open()) poll(&watch, 1, /*timeout=*/300);
  }

  Death die(Fault fault, const std::string& what) {
    process_.kill();
    collect_printed();
    const std::string_view printed = trim(printed_);
    if (printed.empty()) return {fault, what};
    const std::string_view tail = printed.substr(printed.size() - std::min(printed.size(), kept_output));
    return {fault, fmt::format("{}\n{}", what, tail)};
  }

  SocketPair input_;
  Pipe replies_;
  Pipe errors_;
  Process process_;
  std::int64_t most_memory_;
  Clock::time_point next_weighing_ = after(weighing_interval);
  std::string received_;
  std::string printed_;  // During the request in flight.
};

std::string visible_devices(Backend backend, const char* variable) {
  const char* outer = traits_of(backend).outer_visibility_variable;
  return within_outer_list(environment(variable), outer == nullptr ? "" : environment(outer));
}

Command executor_command(const BackendChoice& choice, const fs::path& scratch) {
  Command command{.arguments = {program_folder() / fmt::format("tunefarm-exec-{}", name_of(choice.backend))},
                  .environment = {"TMPDIR=" + scratch.string()}};
  for (const char* variable : traits_of(choice.backend).visibility_variables) {
    if (variable != nullptr && !environment(variable).empty())
      command.environment.push_back(fmt::format("{}={}", variable, visible_devices(choice.backend, variable)));
  }
  if (!choice.recording.empty()) command.arguments.push_back(choice.recording);
  if (!choice.folder) return command;
  command.arguments.insert(command.arguments.end(), {choice.folder->path(), encode(choice.miopen)});
  command.orphan_signal = SIGTERM;  // So that it can take the library's programs along.
  // The prefix starts a container, and the executor looks up what --miopen-env names.
  std::vector<std::string> more = choice.miopen.variables;
  more.insert(more.end(), {"APPTAINER*", "SINGULARITY*", "DOCKER_*", "CONTAINER_*", "CONTAINERS_*", "ENROOT_*", "XDG_*",
                           "DBUS_SESSION_BUS_ADDRESS"});
  command.base_environment = executor_environment(more);
  return command;
}

Command executor_command(const BackendChoice& choice, const SolverKind& kind, const fs::path& scratch) {
  Command command = executor_command(choice, scratch);
  if (kind.executor.empty()) return command;
  command.arguments = {program_folder() / fmt::format("tunefarm-exec-{}", kind.executor)};
  command.orphan_signal = SIGTERM;  // So that it can take the user's processes along.
  return command;
}

ExecutorProcess::ExecutorProcess(Command command)
    : command_{std::move(command)}, most_memory_{executor_memory_limit()} {
  if (!command_.base_environment) command_.base_environment = executor_environment();
}

ExecutorProcess::~ExecutorProcess() = default;

Answer ExecutorProcess::ask(const executor::Request& request, Millis patience, const std::atomic<bool>& abandon) {
  if (abandon) throw Abandoned{};
  if (!running()) child_ = std::make_unique<Child>(command_, most_memory_);
  // The child is kept only if the exchange ends in a sound reply.
  std::unique_ptr<Child> child = std::move(child_);
  last_run_.reset();
  const Clock::time_point start = Clock::now();
  Answer answer = child->ask(request, patience, abandon, last_run_);
  if (const auto* prepared = reply_as<executor::Prepared>(answer)) running_time_ += prepared->running;
  if (const auto* measured = reply_as<executor::Measured>(answer))
    running_time_ += measured->running.value_or(Clock::now() - start);
  // A kernel that hangs or crashes.
  if (std::holds_alternative<Death>(answer) && std::holds_alternative<executor::Evaluate>(request))
    running_time_ += Clock::now() - start;
  if (const auto* trouble = reply_as<executor::Trouble>(answer)) throw Error{"{}", trouble->message};
  if (!std::holds_alternative<Death>(answer)) child_ = std::move(child);
  return answer;
}

bool ExecutorProcess::running() const { return child_ && child_->alive(); }

void ExecutorProcess::kill() { child_.reset(); }

}  // namespace tunefarm::worker
