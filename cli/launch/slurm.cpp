#include "cli/launch/slurm.h"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "client/secrets.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/text.h"

namespace tunefarm::slurm {
namespace {

// sbatch has rules of its own: a backslash escapes, but a space only stands between quotes.
std::string for_directive(std::string_view word) {
  if (word.find_first_of("\r\n") != std::string::npos)
    throw InputError{"sbatch's argument {:?} has a line break", word};
  if (is_word_with(word, "-+=/.,:@%")) return std::string{word};
  std::string quoted = "\"";
  for (const char c : word) quoted += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return quoted + '"';
}

// Each option on a line, with the values that follow it.
std::string directives(const Words& arguments) {
  std::string text;
  for (const std::string& word : arguments) text += (word.starts_with('-') ? "\n#SBATCH " : " ") + for_directive(word);
  return text;
}

// A busy controller often lets a request time out. SQUEUE_* would filter what squeue lists.
std::string ask(const Words& arguments) {
  Command command{.arguments = arguments, .base_environment = Words{}};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting{*entry};
    if (!setting.starts_with("SQUEUE_") && !setting.starts_with("SCANCEL_")) command.environment.emplace_back(setting);
  }
  for (int attempt = 1;; ++attempt) {
    const Finished finished = run_to_end(command);
    const std::string_view said = trim(finished.output);
    // Warnings come first.
    if (finished.status.ok()) return std::string{said.substr(said.rfind('\n') + 1)};
    if (attempt == 3 || stop_requested()) throw Error{"`{}` failed: {}", join(arguments, " "), shorten(said, 1000)};
    std::this_thread::sleep_for(std::chrono::seconds{attempt});
  }
}

}  // namespace

std::string script_of(const Batch& batch) {
  std::string script = fmt::format("#!/bin/sh{}{}\ncd {} || exit\nexec", directives(batch.defaults),
                                   directives(batch.chosen), shell_quoted(batch.folder.string()));
  for (const std::string& word : batch.command)
    script += (word.starts_with("--") ? " \\\n  " : " ") + shell_quoted(word);
  return script + '\n';
}

std::string submit(const Batch& batch) {
  const ScratchFolder scratch;
  const fs::path script = scratch.path() / "job";
  write_file(script, script_of(batch));
  // On the command line too, where they override SBATCH_* variables as the user expects.
  Words arguments{"sbatch", "--parsable"};
  arguments.insert(arguments.end(), batch.chosen.begin(), batch.chosen.end());
  arguments.push_back(script);
  const Finished finished = [&] {
    try {
      return run_to_end({.arguments = arguments, .environment = client::without_secrets()});
    } catch (const Error& error) {
      throw InputError{"{}; run this where Slurm's commands are on PATH, or add --print", error.what()};
    }
  }();
  if (!finished.status.ok()) throw InputError{"sbatch refused the job: {}", shorten(trim(finished.output), 2000)};
  std::string id;
  for (const std::string_view line : split(trim(finished.output), '\n')) {
    // "ID", or "ID;CLUSTER".
    if (const std::string_view first = split(line, ';').front(); parse_number<std::uint64_t>(first)) {
      id = first;
    } else {
      log::info("{}", line);
    }
  }
  return id;
}

std::optional<Millis> parse_time_left(std::string_view text) {
  if (text == "UNLIMITED") return std::nullopt;
  // What a job that is past its limit has left.
  if (text == "INVALID") return Millis{0};
  const auto number = [&](std::string_view digits) {
    if (const auto value = parse_number<std::uint32_t>(digits)) return std::int64_t{*value};
    throw Error{"squeue gives the job's time left as '{}', which is no time", text};
  };
  const std::size_t dash = text.find('-');
  std::int64_t seconds = 0;
  const std::vector<std::string_view> parts = split(text.substr(dash + 1), ':');
  for (const std::string_view part : parts) seconds = seconds * 60 + number(parts.size() > 3 ? "" : part);
  if (dash != std::string::npos) seconds += number(text.substr(0, dash)) * 24 * 3600;
  return std::chrono::seconds{seconds};
}

Job::Job()
    : id_{environment("SLURM_JOB_ID")},
      nodes_{parse_number<int>(environment("SLURM_JOB_NUM_NODES")).value_or(1)},
      restarts_{parse_number<int>(environment("SLURM_RESTART_COUNT")).value_or(0)} {
  if (id_.empty()) throw InputError{"--inside is for a Slurm job, and SLURM_JOB_ID is not set"};
  // One task has the array's own id, which would stand for them all.
  if (const std::string array = environment("SLURM_ARRAY_JOB_ID"); !array.empty()) {
    id_ = array + "_" + environment("SLURM_ARRAY_TASK_ID");
  }
}

std::string Job::field(const std::string& format) const {
  return ask({"squeue", "--noheader", "--states=all", "--jobs=" + id_, "--format=" + format});
}

std::optional<Millis> Job::time_left() const { return parse_time_left(field("%L")); }

Command Job::on_each_node(const Words& command) const {
  Words arguments{"srun", fmt::format("--nodes={}", nodes_), fmt::format("--ntasks={}", nodes_), "--ntasks-per-node=1",
                  "--whole", "--cpu-bind=none", "--mpi=none", "--export=ALL",
                  // A worker that ends takes no other with it.
                  "--kill-on-bad-exit=0", "--wait=0"};
  arguments.insert(arguments.end(), command.begin(), command.end());
  return {.arguments = arguments,
          .environment = client::without_secrets(),
          .output = STDERR_FILENO,
          .errors = STDERR_FILENO,
          .orphan_signal = SIGTERM};
}

void Job::terminate_steps() const { ask({"scancel", "--signal=TERM", id_}); }

bool Job::requeue() const {
  if (field("%T") != "RUNNING") return false;
  log::info("requeueing job {}", id_);
  ask({"scontrol", "requeue", id_});
  return true;
}

}  // namespace tunefarm::slurm
