#include "client/reproduce.h"

#include "cli/commands.h"
#include "cli/options.h"
#include "common/base/text.h"

namespace tunefarm {
namespace {

struct ReproduceArguments : client::ReproduceOptions {
  FormatOptions format;
};

void print_showings(const worker::Repetition& repetition, const std::array<client::TrialRun, 2>& runs,
                    const FormatOptions& format) {
  const message::Job& job = repetition.job;
  if (format.for_people()) {
    fmt::print("{}, {} {}, seed {}, {} cache\n", job.problem, repetition.solver->id, repetition.config, job.seed,
               name_of(job.timing_mode));
    Table table{{"run", "status", "time_ms", "samples", "error"}};
    for (const client::TrialRun& r : runs)
      table.add_row({r.run, r.status, cell(r.time), cell(r.samples), cell(r.error)});
    table.print_text();
    if (runs[0].log && runs[0].log != runs[1].log) fmt::print("\nThe stored log:\n{}\n", trim(*runs[0].log));
    if (runs[1].log) {
      fmt::print("\n{}:\n{}\n", runs[0].log == runs[1].log ? "The log, both times" : "The new log", trim(*runs[1].log));
    }
    return;
  }
  Table table{{"run", "problem", "solver", "config", "seed", "timing_mode", "status", "time_ms", "samples", "error",
               "target", "compiler", "runtime", "log"}};
  for (const client::TrialRun& r : runs) {
    table.add_row({r.run, job.problem, repetition.solver->id, repetition.config, std::to_string(job.seed),
                   cell(job.timing_mode), r.status, cell(r.time), cell(r.samples), cell(r.error), r.target.describe(),
                   r.toolchain.compiler, r.toolchain.runtime, cell(r.log)});
  }
  format.print(table);
}

int reproduce_command(const ReproduceArguments& options) {
  const client::Reproduction done = client::reproduce(options);
  print_showings(done.repetition, done.runs, options.format);
  std::ignore = std::fflush(stdout);
  if (done.lacks_device) {
    throw InputError{"the trial ran on a {} device, and there is none here; --backend host runs its source on the CPU",
                     name_of(done.runs[0].target.backend)};
  }
  return done.is_rejected ? exit_faults : exit_done;
}

}  // namespace

void add_reproduce(CommandLine& command_line) {
  const auto options = std::make_shared<ReproduceArguments>();
  Subcommand& command = command_line.add("reproduce", "Repeat a trial on this machine, storing nothing");
  command.argument("TRIAL", options->trial, "Its number, as `tunefarm trials` prints it")
      .option("--out DIR", options->out,
              "Leave the source, code object and requests in this new folder, for a debugger")
      .flag("--allow-commands", options->allow_commands, "Run a solver that is a program");
  declare(command, options->backend);
  declare(command, options->store);
  declare(command, options->format);
  command.example("tunefarm reproduce 1234 --out crash").run([options] { return reproduce_command(*options); });
}

}  // namespace tunefarm
