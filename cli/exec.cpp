#include "client/exec.h"

#include <set>

#include "cli/commands.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

void report_capture(const client::ExecOutcome& outcome, const std::string& folder) {
  if (outcome.captured.empty()) {
    return log::warn(
        "no call of an autotuned Triton kernel was captured. Python must keep PYTHONPATH, and a kernel inside "
        "torch.compile is not seen");
  }
  std::set<std::string_view> kernels;
  std::int64_t calls = 0;
  for (const auto& [name, count] : outcome.captured) {
    kernels.insert(split(name, '/').front());
    calls += count;
  }
  log::info("captured {} of {}, {} in all; tune them with: tunefarm run {} --out db",
            counted(std::ssize(outcome.captured), "distinct call"), counted(std::ssize(kernels), "kernel"), calls,
            shell_quoted(folder));
}

int exec_command(const client::ExecRequest& request) {
  if (!request.capture && !request.use) throw InputError{"give --capture DIR, --use DB, or both"};
  if (request.command.empty()) throw InputError{"name the program after two dashes, as in: -- python app.py"};
  const client::ExecOutcome outcome = client::exec(request);
  if (request.capture) report_capture(outcome, *request.capture);
  if (request.use) {
    log::info("Triton calls: {} served, {} predicted, {} missed", outcome.served, outcome.predicted, outcome.missed);
  }
  return outcome.status;
}

}  // namespace

void add_exec(CommandLine& command_line) {
  const auto request = std::make_shared<client::ExecRequest>();
  command_line.add("exec", "Run a Triton program, to note its autotuned calls or to serve them tuned configs")
      .option("--capture DIR", request->capture, "Note each distinct call in this folder, for `run` or `submit`")
      .option("--use PATH", request->use, "Serve configs from this system DB, or folder of them")
      .after_dashes(request->command)
      .example("tunefarm exec --capture calls -- python app.py")
      .example("tunefarm exec --use db -- python app.py")
      .run([request] { return exec_command(*request); });
}

}  // namespace tunefarm
