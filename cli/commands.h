#pragma once

#include "cli/command_line.h"

namespace tunefarm {

inline constexpr int exit_done = 0;
// A search failed, a wait timed out or a check found faults.
inline constexpr int exit_faults = 1;
inline constexpr int exit_interrupted = 130;

// Each is in the file named after its subcommand.
void add_init(CommandLine& command_line);
void add_run(CommandLine& command_line);
void add_exec(CommandLine& command_line);
void add_coordinator(CommandLine& command_line);
void add_worker(CommandLine& command_line);
void add_keys(CommandLine& command_line);
void add_launch(CommandLine& command_line);
void add_doctor(CommandLine& command_line);
void add_submit(CommandLine& command_line);
void add_status(CommandLine& command_line);
void add_steering(CommandLine& command_line);  // pause, resume, cancel and retry
void add_quarantine(CommandLine& command_line);
void add_problems(CommandLine& command_line);
void add_solvers(CommandLine& command_line);
void add_space(CommandLine& command_line);
void add_trials(CommandLine& command_line);
void add_best(CommandLine& command_line);
void add_export(CommandLine& command_line);
void add_import(CommandLine& command_line);
void add_release(CommandLine& command_line);
void add_compare(CommandLine& command_line);
void add_report(CommandLine& command_line);
void add_dashboard(CommandLine& command_line);
void add_model(CommandLine& command_line);
void add_reproduce(CommandLine& command_line);
void add_db(CommandLine& command_line);
void add_replay(CommandLine& command_line);
void add_prune(CommandLine& command_line);
void add_completion(CommandLine& command_line);

inline void add_commands(CommandLine& command_line) {
  for (const auto add :
       {add_init,   add_run,    add_exec,      add_coordinator, add_worker,     add_keys,     add_launch,
        add_doctor, add_submit, add_status,    add_steering,    add_quarantine, add_problems, add_solvers,
        add_space,  add_trials, add_best,      add_export,      add_import,     add_release,  add_compare,
        add_report, add_model,  add_reproduce, add_db,          add_replay,     add_prune,    add_dashboard}) {
    add(command_line);
  }
  add_completion(command_line);
  command_line.root()
      .example("tunefarm init mine && tunefarm run mine/campaign.toml")
      .example("tunefarm run app.log --max-configs 50 --out db")
      .example("tunefarm run --help");
}

}  // namespace tunefarm
