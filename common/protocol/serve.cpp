#include "common/protocol/serve.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <optional>
#include <thread>

#include "common/base/files.h"
#include "common/base/overloaded.h"

namespace tunefarm::executor {
namespace {

constexpr Millis pulse_interval{20};

Descriptor duplicate_high(int fd) {
  // Far from any number that a kernel or a runtime might take for a standard stream.
  constexpr int lowest = 64;
  Descriptor moved{fcntl(fd, F_DUPFD_CLOEXEC, lowest)};
  if (!moved.is_open()) throw_errno("cannot set the protocol's descriptors aside");
  return moved;
}

// The pipes to the worker, out of reach of whatever kernels and compilers read and print.
class Channel {
 public:
  Channel() : requests_{duplicate_high(STDIN_FILENO)}, replies_{duplicate_high(STDOUT_FILENO)} {
    const Descriptor nothing{"/dev/null", O_RDONLY};
    if (dup2(nothing.get(), STDIN_FILENO) < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
      throw_errno("cannot redirect the standard streams");
    }
    // What a kernel prints just before it crashes is what its author wants to see.
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  }

  // Nothing at the end of the input.
  std::optional<std::string> receive() {
    std::size_t end = pending_.find('\n');
    for (std::array<char, 65536> chunk{}; end == std::string::npos;) {
      const ssize_t size = TEMP_FAILURE_RETRY(read(requests_.get(), chunk.data(), chunk.size()));
      if (size <= 0) return std::nullopt;
      pending_.append(chunk.data(), size);
      end = pending_.find('\n', pending_.size() - size);
    }
    std::string line = pending_.substr(0, end);
    pending_.erase(0, end + 1);
    quiet_until_ = after(pulse_interval);
    return line;
  }

  void send(const Reply& reply) {
    std::fflush(stdout);
    write_all(replies_.get(), encode(reply) + '\n');
    quiet_until_ = after(pulse_interval);
  }

  void pulse() {
    if (Clock::now() >= quiet_until_) send(Alive{});
  }

 private:
  Descriptor requests_;
  Descriptor replies_;
  std::string pending_;
  Clock::time_point quiet_until_;
};

Reply answer(Executor& executor, const Request& request, const Pulse& pulse) {
  return std::visit(Overloaded{[&](const Describe&) -> Reply { return executor.describe(); },
                               [&](const Compile& compile) { return executor.compile(compile); },
                               [&](const Prepare& prepare) { return executor.prepare(prepare, pulse); },
                               [&](const Evaluate& evaluate) { return executor.evaluate(evaluate, pulse); },
                               [&](const AskMiopen& ask) { return executor.ask_miopen(ask, pulse); }},
                    request);
}

void kill_own_group(int /*signal*/) {
  kill(-getpid(), SIGKILL);
  _exit(1);
}

}  // namespace

void kill_group_when_orphaned() {
  for (const int number : {SIGTERM, SIGPIPE}) std::ignore = std::signal(number, kill_own_group);
}

void wait_if_terminated(int status) {
  if (status == 128 + SIGTERM) std::this_thread::sleep_for(Millis{500});
}

int serve(const std::function<std::unique_ptr<Executor>()>& make) {
  // Crashing is an ordinary result here, and a dump would hold every tensor.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  Channel channel;
  std::unique_ptr<Executor> executor;
  while (const std::optional<std::string> line = channel.receive()) {
    Reply reply;
    try {
      if (!executor) {
        executor = make();
        executor->announce_to([&](const ReferenceRun& run) { channel.send(Alive{run}); });
      }
      reply = answer(*executor, decode_request(*line), [&] { channel.pulse(); });
    } catch (const std::exception& error) {
      reply = Trouble{error.what()};
    }
    channel.send(reply);
  }
  return 0;
}

}  // namespace tunefarm::executor
