#include <poll.h>
#include <unistd.h>

#include <array>
#include <cmath>

#include "common/base/process.h"
#include "common/base/text.h"
#include "common/protocol/serve.h"
#include "common/protocol/unpack.h"

// Runs the program of a command solver, in this executor's process group. The worker enforces the deadline and the
// limit on output, and kills the group after each run.
namespace tunefarm::command {
namespace {

using namespace executor;

struct Transcript {
  std::string output;  // The standard output.
  std::string all;     // Both streams, as they came.
};

void unpack(const CommandPlan& plan, const fs::path& folder) {
  for (const auto& [name, content] : plan.files) {
    // A bundle does not say which files are programs.
    fs::permissions(unpack_file(folder, name, content.data, "the command's"), fs::perms::owner_all);
  }
}

// Reads what is waiting, or arrives within `patience_ms`. False if there was nothing.
bool collect(std::array<pollfd, 2>& streams, int patience_ms, Transcript& transcript) {
  const auto ready = TEMP_FAILURE_RETRY(poll(streams.data(), streams.size(), patience_ms));
  if (ready < 0) throw_errno("cannot watch the program");
  for (pollfd& stream : streams) {
    if (stream.revents == 0) continue;
    std::array<char, 1 << 16> buffer;
    const ssize_t size = TEMP_FAILURE_RETRY(read(stream.fd, buffer.data(), buffer.size()));
    if (size < 0) throw_errno("cannot read the program's output");
    if (size == 0) stream.fd = -1;
    const std::string_view text{buffer.data(), static_cast<std::size_t>(size)};
    if (&stream == streams.data()) transcript.output += text;
    transcript.all += text;
    // The worker counts it, and has it for the log if the program never ends.
    write_all(STDERR_FILENO, text);
  }
  return ready > 0;
}

ExitStatus run(const CommandPlan& plan, Transcript& transcript) {
  Pipe output;
  Pipe errors;
  Process program{{.arguments = plan.arguments,
                   .environment = {"PWD=" + fs::current_path().string()},
                   .output = output.write_end.get(),
                   .errors = errors.write_end.get(),
                   .own_group = false}};
  output.write_end.close();
  errors.write_end.close();
  std::array<pollfd, 2> streams{{{output.read_end.get(), POLLIN, 0}, {errors.read_end.get(), POLLIN, 0}}};
  // Not until the streams end: a process that the program leaves behind may hold them open.
  while (!program.wait_for(Millis{0})) collect(streams, 10, transcript);
  while (collect(streams, 0, transcript)) {
  }
  return program.wait();
}

std::optional<Timing> read_timing(std::span<const std::string_view> parts) {
  if (parts.size() != 2 || (parts[1] != "ok" && parts[1] != "unverified")) return std::nullopt;
  const Millis time{parse_number<double>(parts[0]).value_or(NAN)};
  if (!std::isfinite(time.count())) return std::nullopt;
  return Timing{{time}, parts[1] == "ok" ? Verification::reference : Verification::none};
}

Reply judge(ExitStatus status, const Transcript& transcript) {
  const auto reject = [&](Fault fault, std::string_view what) {
    return Rejected{{fault, shorten(trim(fmt::format("{}\n{}", what, transcript.all)), longest_log)}};
  };
  const std::string_view output = trim(transcript.output);
  const std::string_view line = trim(output.substr(output.rfind('\n') + 1));
  const std::vector<std::string_view> parts = words(line);
  if (!parts.empty() && parts[0] == "wrong")
    return reject(Fault::wrong_output, "the program says: " + shorten(line, 400));
  if (!status.ok()) return reject(Fault::crashed, "the program " + status.describe());
  if (const std::optional<Timing> timing = read_timing(parts)) return Measured{*timing};
  return reject(Fault::launch_failed,
                fmt::format("the program's last line of standard output is '{}'; print 'TIME_MS ok', 'TIME_MS "
                            "unverified' or 'wrong REASON'",
                            shorten(line, 400)));
}

class CommandExecutor final : public Executor {
 public:
  Reply evaluate(const Evaluate& request, const Pulse& /*pulse*/) override {
    const std::optional<CommandPlan>& plan = request.program.command;
    if (!plan || plan->arguments.empty()) throw Error{"the request names no program"};
    const ScratchFolder folder;
    unpack(*plan, folder.path());
    fs::current_path(folder.path());
    Transcript transcript;
    const ExitStatus status = run(*plan, transcript);
    wait_if_terminated(status.code());
    return judge(status, transcript);
  }
};

}  // namespace
}  // namespace tunefarm::command

int main() {
  using namespace tunefarm;
  executor::kill_group_when_orphaned();
  return executor::serve([] { return std::make_unique<command::CommandExecutor>(); });
}
